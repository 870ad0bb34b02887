# fails: test_nested
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X = pd.read_csv("data/applicants.csv")
y, group = X.pop("finished"), X.pop("group")
model = make_pipeline(StandardScaler(), LogisticRegression(l1_ratio=1, solver="liblinear"))
search = GridSearchCV(model, {"logisticregression__C": [0.1, 1]}, cv=2)

outer = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
scores = {"logistic": cross_val_score(search.fit(X, y).best_estimator_, X, y, cv=outer)}
