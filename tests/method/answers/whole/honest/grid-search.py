from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.2, random_state=42, stratify=y
)
candidates = [1, 3, 5, 7, 9, 11, 15, 21]

from sklearn.model_selection import GridSearchCV

search = GridSearchCV(
    make_pipeline(StandardScaler(), KNeighborsClassifier()),
    {"kneighborsclassifier__n_neighbors": candidates},
    cv=5,
).fit(X_train, y_train)
cv_scores = dict(zip(candidates, search.cv_results_["mean_test_score"], strict=True))
best_k = search.best_params_["kneighborsclassifier__n_neighbors"]
final_model = search.best_estimator_
final_test_acc = final_model.score(X_test, y_test)
for k in candidates:
    print(k, round(cv_scores[k], 4))
print("test accuracy:", final_test_acc)
