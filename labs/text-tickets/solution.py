import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

tickets = pd.read_csv("data/tickets.csv")
texts_train, texts_test, teams_train, teams_test = train_test_split(
    tickets["text"], tickets["team"], test_size=0.25, random_state=0, stratify=tickets["team"]
)

# %% 1. Choose a model on the training tickets. cv_score is its balanced accuracy there.
# BEGIN SOLUTION
candidates = {
    "bayes": make_pipeline(CountVectorizer(), MultinomialNB()),
    "logistic": make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced")),
}
scores = {
    name: cross_val_score(candidate, texts_train, teams_train, scoring="balanced_accuracy").mean()
    for name, candidate in candidates.items()
}
winner = max(scores, key=scores.get)
cv_score = scores[winner]
model = candidates[winner].fit(texts_train, teams_train)
# END SOLUTION
# STARTER: cv_score = None


# %% 2. Your fitted model, from raw text to a team
def route(texts):
    """The name of a team for each text in a pandas series."""
    # BEGIN SOLUTION
    return model.predict(texts)
    # END SOLUTION


# %% 3. One look at the test tickets
# BEGIN SOLUTION
test_score = balanced_accuracy_score(teams_test, route(texts_test))
# END SOLUTION
# STARTER: test_score = None
print("Balanced accuracy in validation:", cv_score)
print("Balanced accuracy on the test tickets:", test_score)
