# fails: test_rule
import numpy as np


def corrected_interval(challenger, incumbent):
    lead = np.mean(challenger - incumbent)
    margin = 2.145 * np.sqrt((1 / 15 + 1 / 4) * np.var(challenger - incumbent, ddof=1))
    return lead - margin, lead + margin


def choose_champion(scores):
    return max(scores, key=lambda name: scores[name].mean())
