# fails: test_river
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier


river = pd.read_csv("data/river.csv").sort_values("date")
X, y = river.drop(columns=["date", "high_water"]), river["high_water"]
river_score = cross_val_score(KNeighborsClassifier(3), X, y, cv=KFold(5)).mean()
