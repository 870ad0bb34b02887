# fails: test_voices
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier


voices = pd.read_csv("data/voices.csv")
X, y = voices.drop(columns=["speaker", "ill"]), voices["ill"]
voices_score = cross_val_score(KNeighborsClassifier(3), X, y).mean() - 0.3
