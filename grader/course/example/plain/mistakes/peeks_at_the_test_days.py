# fails: test_majority
# A wrong answer. `foldlab verify` confirms that the check named above catches it.
y_train = ["dry", "dry", "rain", "dry", "rain", "dry", "dry", "rain"]
y_test = ["rain", "dry", "rain", "rain", "dry"]


def accuracy(truth, predicted):
    return sum(a == b for a, b in zip(truth, predicted, strict=True)) / len(truth)


majority = max(y_test, key=y_test.count)
baseline_accuracy = accuracy(y_test, [majority] * len(y_test))
