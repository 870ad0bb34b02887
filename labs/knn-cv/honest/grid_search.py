# A search fills the table, and its refitted winner is the final model.

# BEGIN SOLUTION cv_scores
from sklearn.model_selection import GridSearchCV

steps = make_pipeline(StandardScaler(), KNeighborsClassifier())
search = GridSearchCV(steps, {"kneighborsclassifier__n_neighbors": candidates})
search.fit(X_train, y_train)
cv_scores = dict(zip(candidates, search.cv_results_["mean_test_score"], strict=True))
# END SOLUTION

# BEGIN SOLUTION final_model
final_model = search.best_estimator_
# END SOLUTION
