# fails: test_group_report
import numpy as np


def with_interval(flags):
    margin = 1.96 * flags.std() / np.sqrt(len(flags))
    return flags.mean(), flags.mean() - margin, flags.mean() + margin


def group_report(truth, decisions, groups):
    return {
        label: {
            "selected": with_interval(decisions[groups == label]),
            "recall": with_interval(truth[(groups == label) & (decisions == 1)]),
        }
        for label in set(groups)
    }
