# Each text is cleaned on its own, and the vectoriser is fitted inside a loop of folds.

# BEGIN SOLUTION cv_score
import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC


def cleaned(texts):
    return texts.str.lower().str.replace(r"[^a-z ]", "", regex=True)


known, words, classifier = cleaned(texts_train), TfidfVectorizer(min_df=2), LinearSVC()
by_fold = []
for fitted, scored in StratifiedKFold(3).split(known, teams_train):
    classifier.fit(words.fit_transform(known.iloc[fitted]), teams_train.iloc[fitted])
    routed = classifier.predict(words.transform(known.iloc[scored]))
    by_fold.append(balanced_accuracy_score(teams_train.iloc[scored], routed))
cv_score = np.mean(by_fold)
classifier.fit(words.fit_transform(known), teams_train)
# END SOLUTION

# BEGIN SOLUTION route
return classifier.predict(words.transform(cleaned(texts)))
# END SOLUTION
