# fails: test_river
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier


river = pd.read_csv("data/river.csv")
X, y = river.drop(columns=["date", "high_water"]), river["high_water"]
river_score = cross_val_score(KNeighborsClassifier(3), X, y, cv=TimeSeriesSplit(5)).mean()
