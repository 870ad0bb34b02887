"""Makes the files in data/. All of it is invented. Run it to write them again."""

from pathlib import Path

import numpy as np
import pandas as pd


def genes(rng):
    """Pure noise: no gene says anything about the label."""
    names = [f"gene_{number}" for number in range(300)]
    frame = pd.DataFrame(rng.normal(size=(60, 300)).round(2), columns=names)
    return frame.assign(responds=rng.permutation(np.arange(60) % 2))


def measurements(rng, rows, names, label, signal):
    labels = rng.permutation(np.arange(rows) % 2)
    values = rng.normal(size=(rows, len(names))) + signal * labels[:, None]
    return pd.DataFrame(values.round(3), columns=names).assign(**{label: labels})


def emails(rng):
    """Most messages reached several inboxes, and each copy has an id of its own."""
    messages = measurements(rng, 120, ["length", "links", "capitals", "typos"], "spam", 0.6)
    copies = messages.loc[rng.permutation(messages.index.repeat(rng.integers(1, 5, 120)))]
    copies.insert(0, "email_id", range(1, len(copies) + 1))
    return copies


def river(rng):
    """The readings drift slowly, and floods come in spells that have nothing to do with them."""
    drift = rng.normal(0, 0.3, (240, 4)).cumsum(axis=0).round(3)
    frame = pd.DataFrame(drift, columns=["silt", "salt", "acidity", "oxygen"])
    frame.insert(0, "date", pd.date_range("2024-01-01", periods=240).strftime("%Y-%m-%d"))
    frame["high_water"] = (np.arange(20) % 2).repeat(rng.multinomial(240, [0.05] * 20))
    return frame.iloc[rng.permutation(240)]


def voices(rng):
    """Six recordings of each speaker, which differ far less than speakers do."""
    names = ["pitch", "jitter", "shimmer", "pace"]
    speakers = measurements(rng, 40, names, "ill", 0.6)
    speakers.insert(0, "speaker", range(1, 41))
    frame = speakers.loc[rng.permutation(speakers.index.repeat(6))]
    frame[names] = (frame[names] + rng.normal(0, 0.2, (240, 4))).round(3)
    return frame


def parts(rng):
    return measurements(rng, 180, ["weight", "width", "hardness", "shine"], "faulty", 0.5)


def files():
    every_part = parts(np.random.default_rng(2))
    frames = {
        "genes": genes(np.random.default_rng(4)),
        "emails": emails(np.random.default_rng(2)),
        "river": river(np.random.default_rng(4)),
        "voices": voices(np.random.default_rng(4)),
        "parts_train": every_part[:140],
        "parts_test": every_part[140:],
    }
    return {
        f"data/{name}.csv": frame.to_csv(index=False, lineterminator="\n").encode()
        for name, frame in frames.items()
    }


if __name__ == "__main__":
    for path, content in files().items():
        (Path(__file__).parent / path).write_bytes(content)
