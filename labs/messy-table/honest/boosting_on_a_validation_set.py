# Columns made by pandas, a model that takes gaps as they are, and one validation set.

# BEGIN SOLUTION cv_auc
from sklearn.ensemble import HistGradientBoostingClassifier


def columns_of(rows):
    rows = rows.drop(columns="town").assign(channel=rows["channel"].str.strip().str.lower())
    return pd.get_dummies(rows, columns=["channel", "deposit"], dtype=float)


known = columns_of(X_train)
X_fit, X_val, y_fit, y_val = train_test_split(known, y_train, random_state=1)
aucs = {}
for depth in (1, 2):
    trial = HistGradientBoostingClassifier(max_depth=depth, max_iter=20, learning_rate=0.3)
    aucs[depth] = roc_auc_score(y_val, trial.fit(X_fit, y_fit).predict_proba(X_val)[:, 1])
depth = max(aucs, key=aucs.get)
cv_auc = round(aucs[depth], 3)
model = trial.set_params(max_depth=depth).fit(known, y_train)
# END SOLUTION

# BEGIN SOLUTION chance_of_cancelling
return model.predict_proba(columns_of(rows).reindex(columns=known.columns, fill_value=0))[:, 1]
# END SOLUTION
