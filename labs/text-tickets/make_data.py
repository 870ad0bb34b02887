"""Makes data/ and private/ from a seed. Every ticket is invented. Run it to write them again."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 1
PUBLISHED, UNPUBLISHED = 600, 800
SHARES = {"delivery": 0.5, "billing": 0.25, "returns": 0.15, "account": 0.1}
# One of the options in each pair of braces is taken at random.
ITEM = "{lamp|kettle|jacket|chair|blender|backpack|monitor|rug|toaster|tent}"
REQUESTS = {
    "delivery": [
        f"{{my|the}} {ITEM} {{has not arrived|never came|is late|is stuck at the depot}}",
        "the {courier|driver} {left|took|sent} my {parcel|box|order} to the wrong {address|door}",
        "{tracking|the app} has {shown|said} {dispatched|in transit} for {days|a week|ages}",
        f"when will the {ITEM} {{arrive|ship|be here|be delivered}}",
    ],
    "billing": [
        f"I was {{charged|billed}} {{twice|too much|extra}} for the {ITEM}",
        "my {card|payment|voucher|discount code} was {declined|refused|not accepted}",
        "the {invoice|receipt|statement} shows the wrong {address|total|tax|price}",
        "there is a {fee|charge|debit} that I do not {recognise|understand}",
    ],
    "returns": [
        f"the {ITEM} {{arrived|came|was delivered}} {{broken|scratched|dented|torn}}",
        f"I {{want|would like|need}} to {{send back|exchange|return|swap}} the {ITEM}",
        f"the {ITEM} is the wrong {{size|colour|model}} so I want {{a refund|my money back}}",
    ],
    "account": [
        "I {cannot|am unable to} {log in|sign in|reset my password|open my profile}",
        "please {change|update|delete} the {email|phone number|address} on my {account|profile}",
        "the {app|site} {locked me out|logs me out|rejects my password}",
    ],
}
ASIDES = [
    "I paid by {card|voucher} and have the {receipt|invoice}",
    "the {courier|driver} was {friendly|on time} last {week|month}",
    "I have had an account for {years|months}",
    "I do not want {a refund|to return anything}",
    "this is the {second|third} time that I have written",
    "nobody answers the {phone|chat}",
]
OPENINGS = "{Hello, |Hi, |Dear team, |Good morning, |URGENT: ||}"
ENDINGS = "{ Thanks.| Please help!| Kind regards.| What can I do?||}"
MISTYPED, MISROUTED = 0.06, 0.05


def invent_ticket(rng: np.random.Generator, team: str) -> str:
    sentences = [rng.choice(REQUESTS[team]), *rng.choice(ASIDES, rng.integers(3), replace=False)]
    if rng.random() < 0.5:
        sentences.append(f"order {rng.integers(10_000, 100_000)}")
    template = OPENINGS + ". ".join(rng.permutation(sentences)) + "." + ENDINGS
    text = re.sub(r"\{(.*?)\}", lambda options: rng.choice(options[1].split("|")), template)

    def mistyped(word: re.Match[str]) -> str:
        place = rng.integers(1, len(word[0]))
        return word[0][:place] + word[0][place + (rng.random() < MISTYPED) :]

    return re.sub(r"[a-z]{4,}", mistyped, text)


def files() -> dict[str, bytes]:
    rng = np.random.default_rng(SEED)
    teams = rng.choice(list(SHARES), 2 * (PUBLISHED + UNPUBLISHED), p=list(SHARES.values()))
    tickets = pd.DataFrame({"text": [invent_ticket(rng, team) for team in teams], "team": teams})
    is_misrouted = rng.random(len(teams)) < MISROUTED
    tickets["team"] = np.where(is_misrouted, rng.permutation(teams), teams)
    tickets = tickets.drop_duplicates("text")
    tables = {
        "data/tickets.csv": tickets[:PUBLISHED],
        "private/new_tickets.csv": tickets[PUBLISHED : PUBLISHED + UNPUBLISHED],
    }
    return {
        path: table.to_csv(index=False, lineterminator="\n").encode()
        for path, table in tables.items()
    }


if __name__ == "__main__":
    for path, content in files().items():
        (Path(__file__).parent / path).write_bytes(content)
