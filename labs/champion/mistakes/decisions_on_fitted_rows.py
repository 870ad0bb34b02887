# fails: test_by_group
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X = pd.read_csv("data/applicants.csv")
y, group = X.pop("finished"), X.pop("group")
model = make_pipeline(StandardScaler(), LogisticRegression(l1_ratio=1, solver="liblinear"))
search = GridSearchCV(model, {"logisticregression__C": [0.1, 1]}, cv=2)

champion = "logistic"
decisions = search.fit(X, y).predict(X)
