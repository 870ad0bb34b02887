import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

# %% 1. Which patients respond to a drug? Use the 20 most telling genes.
genes = pd.read_csv("data/genes.csv")
X, y = genes.drop(columns="responds").to_numpy(), genes["responds"].to_numpy()
# BEGIN SOLUTION
selecting_model = make_pipeline(SelectKBest(k=20), GaussianNB())
genes_score = cross_val_score(selecting_model, X, y, cv=5).mean()
# END SOLUTION
# STARTER: X_best = SelectKBest(k=20).fit_transform(X, y)
# STARTER: genes_score = cross_val_score(GaussianNB(), X_best, y, cv=5).mean()

# %% 2. Is a message that nobody has seen before spam?
emails = pd.read_csv("data/emails.csv")
email_features = ["length", "links", "capitals", "typos"]
# BEGIN SOLUTION
emails = emails.drop_duplicates(subset=email_features)
# END SOLUTION
# STARTER: emails = emails.drop_duplicates()
X, y = emails[email_features].to_numpy(), emails["spam"].to_numpy()
emails_score = cross_val_score(KNeighborsClassifier(1), X, y, cv=5).mean()

# %% 3. Will the sensors reveal high water in the weeks to come?
river = pd.read_csv("data/river.csv")
# BEGIN SOLUTION
river = river.sort_values("date")
river_folds = TimeSeriesSplit(5)
# END SOLUTION
# STARTER: river_folds = KFold(5, shuffle=True, random_state=0)
X, y = river[["silt", "salt", "acidity", "oxygen"]].to_numpy(), river["high_water"].to_numpy()
river_score = cross_val_score(KNeighborsClassifier(3), X, y, cv=river_folds).mean()

# %% 4. Does a new patient's voice show the illness?
voices = pd.read_csv("data/voices.csv")
X, y = voices[["pitch", "jitter", "shimmer", "pace"]].to_numpy(), voices["ill"].to_numpy()
# BEGIN SOLUTION
voices_score = cross_val_score(
    KNeighborsClassifier(3), X, y, cv=GroupKFold(5), groups=voices["speaker"]
).mean()
# END SOLUTION
# STARTER: voices_score = cross_val_score(KNeighborsClassifier(3), X, y, cv=5).mean()

# %% 5. Which parts are faulty? Choose k, and report one test score.
train, test = pd.read_csv("data/parts_train.csv"), pd.read_csv("data/parts_test.csv")
X_train, y_train = train.drop(columns="faulty").to_numpy(), train["faulty"].to_numpy()
X_test, y_test = test.drop(columns="faulty").to_numpy(), test["faulty"].to_numpy()
candidates = [1, 3, 5, 9, 13, 17, 23, 31]
merit = {}
for k in candidates:
    # BEGIN SOLUTION
    merit[k] = cross_val_score(KNeighborsClassifier(k), X_train, y_train, cv=5).mean()
    # END SOLUTION
    # STARTER: merit[k] = KNeighborsClassifier(k).fit(X_train, y_train).score(X_test, y_test)
best_k = max(merit, key=merit.get)
final_model = KNeighborsClassifier(best_k).fit(X_train, y_train)
parts_score = final_model.score(X_test, y_test)

# %% Each program's accuracy as it was handed to you, and now.
print("        before  after")
for case, before, after in [
    ("genes", 0.917, genes_score),
    ("emails", 0.946, emails_score),
    ("river", 0.858, river_score),
    ("voices", 0.950, voices_score),
    ("parts", 0.750, parts_score),
]:
    print(f"{case:8} {before:.3f}  {after:.3f}")
