# The towns are target-encoded inside the folds of a search.

# BEGIN SOLUTION cv_auc
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import TargetEncoder

prepare = make_column_transformer(
    (SimpleImputer(strategy="median"), ["lead_days", "price", "past_stays"]),
    (TargetEncoder(cv=3, random_state=0), ["channel", "deposit", "town"]),
)
steps = make_pipeline(prepare, StandardScaler(), LogisticRegression())
model = GridSearchCV(steps, {"logisticregression__C": [0.1, 1]}, cv=3, scoring="roc_auc")
cv_auc = model.fit(X_train, y_train).best_score_
# END SOLUTION

# BEGIN SOLUTION chance_of_cancelling
return model.predict_proba(rows)[:, 1]
# END SOLUTION
