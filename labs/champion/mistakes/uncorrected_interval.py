# fails: test_interval
import numpy as np


def corrected_interval(challenger, incumbent):
    lead = np.mean(challenger - incumbent)
    margin = 2.145 * np.sqrt(np.var(challenger - incumbent, ddof=1) / 15)
    return lead - margin, lead + margin
