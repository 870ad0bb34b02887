# fails: test_voices
import pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier


voices = pd.read_csv("data/voices.csv")
X, y = voices.drop(columns=["speaker", "ill"]), voices["ill"]
model = KNeighborsClassifier(3)
voices_score = cross_val_score(model, X, y, cv=GroupKFold(5), groups=voices.index).mean()
