"""Makes data/applicants.csv. All of it is invented. Run it to write the file again."""

from pathlib import Path

import numpy as np
import pandas as pd


def applicants(rng, rows=300):
    group = rng.permutation(np.arange(rows) < 0.3 * rows)
    maths, writing, hours, age, distance = rng.normal(size=(5, rows))
    # Group B lives farther out. A long journey makes finishing harder for anyone.
    distance += 1.7 * group - 0.5
    odds = 1.1 * maths + 0.7 * hours - 0.7 * distance + 0.75 * maths * hours
    return pd.DataFrame(
        {
            "maths": (60 + 12 * maths).round(1),
            "writing": (60 + 12 * writing).round(1),
            "free_hours": (15 + 4 * hours).round(1),
            "age": (35 + 5 * age).round().astype(int),
            "distance_km": (25 + 6 * distance).round(1),
            "group": np.where(group, "B", "A"),
            "finished": (rng.logistic(size=rows) < odds).astype(int),
        }
    )


def files():
    frame = applicants(np.random.default_rng(9))
    return {"data/applicants.csv": frame.to_csv(index=False, lineterminator="\n").encode()}


if __name__ == "__main__":
    for path, content in files().items():
        (Path(__file__).parent / path).write_bytes(content)
