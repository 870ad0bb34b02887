"""Other splitters, a search, and a leaky score printed beside the repaired one."""

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, TimeSeriesSplit
from sklearn.model_selection import cross_val_predict, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as Neighbours
from sklearn.pipeline import Pipeline

X = pd.read_csv("data/genes.csv").to_numpy()
X, y = X[:, :-1], X[:, -1]
print("leaky:", cross_val_score(GaussianNB(), SelectKBest(k=20).fit_transform(X, y), y).mean())
model = Pipeline([("pick", SelectKBest(k=20)), ("bayes", GaussianNB())])
genes_score = accuracy_score(y, cross_val_predict(model, X, y, cv=7))

X = pd.read_csv("data/emails.csv", index_col="email_id")
y, message = X.pop("spam"), X.groupby(list(X)).ngroup()
emails_score = cross_val_score(Neighbours(1), X, y, cv=GroupKFold(4), groups=message).mean()

X = pd.read_csv("data/river.csv", index_col="date").sort_index()
y, folds = X.pop("high_water"), TimeSeriesSplit(4, gap=7, max_train_size=90)
river_score = cross_validate(Neighbours(3), X, y, cv=folds, scoring="accuracy")["test_score"].mean()

X = pd.read_csv("data/voices.csv", index_col="speaker")
y = X.pop("ill")
voices_score = cross_val_score(Neighbours(3), X, y, cv=LeaveOneGroupOut(), groups=X.index).mean()

train, test = pd.read_csv("data/parts_train.csv"), pd.read_csv("data/parts_test.csv")
final_model = GridSearchCV(Neighbours(), {"n_neighbors": [1, 3, 5, 9, 13, 17, 23, 31]}, cv=3)
final_model.fit(train.iloc[:, :4], train.faulty)
best_k = final_model.best_params_["n_neighbors"]
parts_score = final_model.score(test.iloc[:, :4], test.faulty)
