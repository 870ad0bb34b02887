# fails: test_parts
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier


X_train, X_test = pd.read_csv("data/parts_train.csv"), pd.read_csv("data/parts_test.csv")
y_train, y_test = X_train.pop("faulty"), X_test.pop("faulty")
merit = {}
for k in [1, 3, 5, 9, 13, 17, 23, 31]:
    model = KNeighborsClassifier(k).fit(X_train, y_train)
    merit[k] = cross_val_score(model, X_train, y_train).mean()
    print(k, merit[k], "and just to see:", model.score(X_test, y_test))
best_k = max(merit, key=merit.get)
final_model = KNeighborsClassifier(best_k).fit(X_train, y_train)
parts_score = final_model.score(X_test, y_test)
