# fails: test_proxy
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X = pd.read_csv("data/applicants.csv")
y, group = X.pop("finished"), X.pop("group")
model = make_pipeline(StandardScaler(), LogisticRegression(l1_ratio=1, solver="liblinear"))

proxy_auc = cross_val_score(model, X, group == "B", scoring="roc_auc").max()
