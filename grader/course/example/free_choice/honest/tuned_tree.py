# Another right answer. `foldlab verify` confirms that it earns full marks.
# Each block replaces the region of solution.py that it names, and the rest stays.

# BEGIN SOLUTION prepare
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

encode = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), categories), remainder="passthrough"
)
tree = make_pipeline(encode, DecisionTreeClassifier(random_state=0))
# END SOLUTION

# BEGIN SOLUTION cv_accuracy
search = GridSearchCV(tree, {"decisiontreeclassifier__max_depth": [2, 4]}, cv=3)
search.fit(X_train, y_train)
model, cv_accuracy = search.best_estimator_, search.best_score_
# END SOLUTION
