# An assert that the data is as it was frozen, which stops the program on other data.

# BEGIN SOLUTION base_rate
truth = validation["defaulted"].to_numpy()


def scores_of(chances):
    return {
        "log_loss": log_loss(truth, chances),
        "brier": brier_score_loss(truth, chances),
        "accuracy": accuracy_score(truth, chances > 0.5),
    }


base_rate = train["defaulted"].mean()
assert base_rate == 0.2
baseline_chances = np.full(len(validation), base_rate)
baseline_scores = scores_of(baseline_chances)
# END SOLUTION
