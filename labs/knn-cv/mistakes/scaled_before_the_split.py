# fails: test_no_leak
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X, y = load_breast_cancer(return_X_y=True)
X = StandardScaler().fit_transform(X)
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.2, random_state=42, stratify=y
)
candidates = [1, 3, 5, 7, 9, 11, 15, 21]


def pipeline(k):
    return make_pipeline(StandardScaler(), KNeighborsClassifier(k))


cv_scores = {k: cross_val_score(pipeline(k), X_train, y_train).mean() for k in candidates}
best_k = max(cv_scores, key=cv_scores.get)
final_model = pipeline(best_k).fit(X_train, y_train)
final_test_acc = final_model.score(X_test, y_test)
