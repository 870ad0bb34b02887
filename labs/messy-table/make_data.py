"""Makes data/ and private/ from a seed. Every booking is invented. Run it to write them again."""

from pathlib import Path

import numpy as np
import pandas as pd

SEED = 4
PUBLISHED, UNPUBLISHED = 800, 1000
CHANNELS = {"agency": 1.1, "company": -1.2, "phone": -0.7, "web": 0.3}  # effect on the log-odds
SPELLINGS = [str.lower, str.title, str.upper, "{} ".format]


def invent_bookings(rng: np.random.Generator, count: int, towns: int) -> pd.DataFrame:
    lead = rng.gamma(1.5, 40, count).round()
    price = rng.lognormal(4.6, 0.3, count).round()
    stays = rng.poisson(1.5, count) + 1
    is_stranger = rng.random(count) < 0.35
    channel = rng.choice(list(CHANNELS), count, p=[0.25, 0.15, 0.2, 0.4])
    deposit = rng.choice(["full", "none", "part"], count, p=[0.15, 0.55, 0.3])
    log_odds = (
        -2.6
        + 0.013 * lead
        + 0.008 * (price - 100)
        + np.where(is_stranger, 1.2, -0.15 * stays)
        + np.array([CHANNELS[each] for each in channel])
        + 1.0 * (deposit == "none")
        - 1.2 * (deposit == "full")
    )
    spelling = rng.choice(len(SPELLINGS), count, p=[0.7, 0.15, 0.05, 0.1])
    bookings = pd.DataFrame(
        {
            "lead_days": lead,
            "nights": rng.integers(1, 8, count),
            "price": np.where(rng.random(count) < 0.1, np.nan, price),
            "past_stays": np.where(is_stranger, np.nan, stays),
            "channel": [SPELLINGS[way](each) for way, each in zip(spelling, channel, strict=True)],
            "deposit": deposit,
            # The town has no effect, so whatever a model finds in it is luck or a leak.
            "town": [f"T{number:03}" for number in rng.integers(0, towns, count)],
            "cancelled": (rng.logistic(size=count) < log_odds).astype(int),
        }
    )
    return bookings.assign(deposit=bookings["deposit"].mask(rng.random(count) < 0.06))


def files() -> dict[str, bytes]:
    rng = np.random.default_rng(SEED)
    tables = {
        "data/bookings.csv": invent_bookings(rng, PUBLISHED, towns=120),
        "private/new_bookings.csv": invent_bookings(rng, UNPUBLISHED, towns=130),
    }
    return {
        path: table.to_csv(index=False, lineterminator="\n", float_format="%g").encode()
        for path, table in tables.items()
    }


if __name__ == "__main__":
    for path, content in files().items():
        (Path(__file__).parent / path).write_bytes(content)
