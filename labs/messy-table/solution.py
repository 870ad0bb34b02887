import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

bookings = pd.read_csv("data/bookings.csv")
X, y = bookings.drop(columns="cancelled"), bookings["cancelled"]
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.25, random_state=0, stratify=y
)

# %% 1. Prepare the columns, and choose a model on the training rows. cv_auc is its score there.
# BEGIN SOLUTION
NUMBERS = ["lead_days", "nights", "price", "past_stays"]


def tidy(rows):
    return rows.assign(channel=rows["channel"].str.strip().str.lower())


def pipeline_for(classifier):
    for_numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    prepare = make_column_transformer(
        (for_numbers, NUMBERS), (OneHotEncoder(handle_unknown="ignore"), ["channel", "deposit"])
    )
    return make_pipeline(prepare, classifier)


candidates = {
    "logistic": pipeline_for(LogisticRegression()),
    "forest": pipeline_for(RandomForestClassifier(10, min_samples_leaf=8, random_state=0)),
}
aucs = {
    name: cross_val_score(candidate, tidy(X_train), y_train, cv=3, scoring="roc_auc").mean()
    for name, candidate in candidates.items()
}
winner = max(aucs, key=aucs.get)
cv_auc = aucs[winner]
model = candidates[winner].fit(tidy(X_train), y_train)
# END SOLUTION
# STARTER: cv_auc = None


# %% 2. Your fitted model, with all of its preparation
def chance_of_cancelling(rows):
    """A probability for each of these rows, which come as untidy as those of X."""
    # BEGIN SOLUTION
    return model.predict_proba(tidy(rows))[:, 1]
    # END SOLUTION


# %% 3. One look at the test rows
# BEGIN SOLUTION
test_auc = roc_auc_score(y_test, chance_of_cancelling(X_test))
# END SOLUTION
# STARTER: test_auc = None
print("Validation AUC:", cv_auc)
print("Test AUC:", test_auc)
