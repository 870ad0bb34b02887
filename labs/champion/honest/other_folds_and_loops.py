# Repeated folds, a search written by hand, and SciPy's intervals.

# BEGIN SOLUTION corrected_interval
d = pd.Series(challenger) - pd.Series(incumbent)
return list(stats.t.interval(0.95, len(d) - 1, d.mean(), d.sem() * 4.75**0.5))
# END SOLUTION

# BEGIN SOLUTION choose_champion
for name in sorted(scores, key=lambda name: -np.mean(scores[name])):
    if name == "logistic" or corrected_interval(scores[name], scores["logistic"])[0] > 0:
        return name
# END SOLUTION

# BEGIN SOLUTION nested_scores
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=7).split(X, y)
return [np.mean(tuned(model, grid, X[a], y[a]).predict(X[b]) == y[b]) for a, b in folds]
# END SOLUTION

# BEGIN SOLUTION 4
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, ParameterGrid, RepeatedStratifiedKFold


def tuned(model, grid, X, y):
    options = [clone(model).set_params(**settings) for settings in ParameterGrid(grid)]
    return max(options, key=lambda one: cross_val_score(one, X, y, cv=2).mean()).fit(X, y)


scores = pd.DataFrame({name: nested_scores(*pair, X, y) for name, pair in contenders.items()})
scores = scores.to_dict("list")
# END SOLUTION

# BEGIN SOLUTION champion
intervals = {name: corrected_interval(scores[name], scores["logistic"]) for name in scores}
champion = choose_champion(scores)
# END SOLUTION

# BEGIN SOLUTION proxy_auc
odds = cross_val_predict(contenders["logistic"][0], X, group, cv=10, method="predict_proba")
proxy_auc = roc_auc_score(group, odds[:, 1])
# END SOLUTION


# BEGIN SOLUTION group_report
def rate(flags):
    return flags.mean(), *stats.binomtest(int(flags.sum()), len(flags)).proportion_ci()


table = pd.DataFrame({"truth": truth, "chosen": decisions})
return {
    label: {"selected": rate(rows.chosen), "recall": rate(rows.chosen[rows.truth == 1])}
    for label, rows in table.groupby(groups)
}
# END SOLUTION

# BEGIN SOLUTION by_group
decisions = np.zeros(len(y))
for a, b in KFold(4, shuffle=True).split(X):
    decisions[b] = tuned(*contenders[champion], X[a], y[a]).predict_proba(X[b])[:, 1] > 0.5
by_group = group_report(y, decisions, group)
# END SOLUTION
