# fails: test_interval
import numpy as np


def corrected_interval(challenger, incumbent):
    lead = np.mean(challenger - incumbent)
    margin = 2.145 * np.sqrt((1 / 15 + 1 / 4) * (challenger.var(ddof=1) + incumbent.var(ddof=1)))
    return lead - margin, lead + margin
