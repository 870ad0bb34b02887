"""NLTK needs downloads for nearly everything, so simple rules take its place.

Each works on one text at a time, and so cannot change what is learned from which rows.
"""

import re
from collections import Counter
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from grader.core.learner.jupyter.stand_ins import as_modules

_TOKEN = r"\w+|[^\w\s]+"


def stand_ins(code: str, note: Callable[[str], None]) -> dict[str, ModuleType]:
    if "nltk" not in code:
        return {}

    def noted(rule: Callable[..., Any]) -> Callable[..., Any]:
        def stand_in(first: Any = "", *_: Any, **__: Any) -> Any:
            note("NLTK's data is missing, so simple rules ran in its place")
            return rule(first)

        return stand_in

    def tokenizer(pattern: str = _TOKEN, gaps: bool = False, **_: Any) -> Any:
        compiled = re.compile(pattern)
        return SimpleNamespace(tokenize=noted(compiled.split if gaps else compiled.findall))

    words = tokenizer().tokenize
    tokenize: dict[str, Any] = {"word_tokenize": words, "wordpunct_tokenize": words}
    tokenize["sent_tokenize"] = noted(re.compile(r"(?<=[.!?])\s+").split)
    for kind in ("Regexp", "Toktok", "TreebankWord", "Tweet", "Whitespace", "WordPunct"):
        tokenize[f"{kind}Tokenizer"] = tokenizer
    stemmer = SimpleNamespace(stem=noted(str.lower), lemmatize=noted(str))
    stemmers = ("LancasterStemmer", "PorterStemmer", "SnowballStemmer", "WordNetLemmatizer")
    stem = dict.fromkeys(stemmers, lambda *_, **__: stemmer)
    tag = {"pos_tag": noted(lambda tokens: [(token, "NN") for token in tokens])}
    counts = {"FreqDist": Counter}
    corpus = {
        "stopwords": SimpleNamespace(words=noted(_stop_words)),
        "wordnet": SimpleNamespace(ADJ="a", ADV="r", NOUN="n", VERB="v"),
    }
    contents: dict[str, dict[str, Any]] = {
        "nltk": {"download": noted(bool), **tokenize, **stem, **tag, **counts},
        "nltk.corpus": corpus,
        "nltk.data": {"find": noted(str), "path": []},
        "nltk.probability": counts,
        "nltk.stem": stem,
        "nltk.tag": tag,
        "nltk.tokenize": tokenize,
    }
    contents |= {
        f"nltk.stem.{each}": stem for each in ("lancaster", "porter", "snowball", "wordnet")
    }
    return as_modules(contents)


def _stop_words(language: Any) -> list[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return sorted(ENGLISH_STOP_WORDS)
