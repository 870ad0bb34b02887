"""Folds in a loop, single splits, and accuracies worked out by hand."""

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GroupShuffleSplit, StratifiedKFold, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as Neighbours

X = pd.read_csv("data/genes.csv")
y = X.pop("responds")
right = []
for a, b in StratifiedKFold(4, shuffle=True).split(X, y):
    picker = SelectKBest(k=20).fit(X.iloc[a], y[a])
    model = GaussianNB().fit(picker.transform(X.iloc[a]), y[a])
    right.append(np.mean(model.predict(picker.transform(X.iloc[b])) == y[b]))
genes_score = sum(right) / 4

X = pd.read_csv("data/emails.csv").drop(columns="email_id").drop_duplicates()
y = X.pop("spam")
X_train, X_test, y_train, y_test = train_test_split(X, y)
emails_score = Neighbours(1).fit(X_train, y_train).score(X_test, y_test)

X = pd.read_csv("data/river.csv", parse_dates=["date"])
y, early = X.pop("high_water"), X.pop("date") < "2024-06-15"
river_score = round(Neighbours(3).fit(X[early], y[early]).score(X[~early], y[~early]), 3)

X = pd.read_csv("data/voices.csv")
y, speaker = X.pop("ill"), X.pop("speaker")
voices_score = np.mean(
    [
        Neighbours(3).fit(X.iloc[a], y[a]).score(X.iloc[b], y[b])
        for a, b in GroupShuffleSplit(12, test_size=0.4).split(X, y, speaker)
    ]
)

X, X_test = pd.read_csv("data/parts_train.csv"), pd.read_csv("data/parts_test.csv")
y, y_test = X.pop("faulty"), X_test.pop("faulty")
a, b, y_a, y_b = train_test_split(X, y, random_state=1)
best_k = max([1, 3, 5, 9, 13, 17, 23, 31], key=lambda k: Neighbours(k).fit(a, y_a).score(b, y_b))
final_model = Neighbours(best_k).fit(X, y)
parts_score = (final_model.predict(X_test) == y_test).mean()
