"""From each column's effect to a phrase that a person can read."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from aecoc_nb._base.resources import iter_blocks
from aecoc_nb._base.types import Array
from aecoc_nb._command.insights import class_log_odds
from aecoc_nb._command.report import abbreviate
from aecoc_nb._command.spreadsheets import written
from aecoc_nb._tables.cells import tidy
from aecoc_nb._tables.columns import cell_text
from aecoc_nb._tables.kinds import UNSPACED, WORD, tokenize
from aecoc_nb._tables.names import quoted

MAX_REASONS = 3  # for a row, and words for a text: what a person can take in at a glance
MIN_EFFECT = 0.05  # in log odds; it moves a probability by about a point at most
MAX_WORDS = 200  # of a text that are tried, since each costs a prediction
Predict = Callable[[pd.DataFrame], Array]  # from rows of features to their probabilities


def first_words(text: str) -> list[str]:
    return sorted(tokenize(text), key=text.casefold().find)[:MAX_WORDS]


def without_word(text: str, word: str) -> str:
    if UNSPACED.match(word):
        return text.replace(word, " ")
    spaced = UNSPACED.sub(r" \g<0> ", text)
    return WORD.sub(lambda found: "" if found[0].casefold() == word else found[0], spaced)


def word_effects(predict: Predict, rows: pd.DataFrame, name: str, classes: Array) -> pd.DataFrame:
    """For each word of each row's text, how far it raises the log odds of that row's class."""
    texts = [written(cell) for cell in rows[name]]
    pairs = [(row, word) for row, text in enumerate(texts) for word in first_words(text)]
    found = pd.DataFrame(pairs, columns=["row", "word"]).astype({"row": int})
    whole, effects = class_log_odds(predict(rows), classes), np.zeros(len(pairs))
    for part in iter_blocks(len(pairs), max(map(len, texts)) + rows.shape[1]):
        positions = found["row"].to_numpy()[part]
        changed = rows.iloc[positions].reset_index(drop=True)
        changed[name] = [without_word(texts[row], word) for row, word in pairs[part]]
        effects[part] = whole[positions] - class_log_odds(predict(changed), classes[positions])
    return found.assign(effect=effects)


def telling_words(found: pd.DataFrame, directions: Array) -> dict[int, list[str]]:
    """For each row, the words that push hardest in the direction of its whole text."""
    found = found.assign(push=found["effect"] * directions[found["row"]])
    strongest = found[found["push"] >= MIN_EFFECT].sort_values("push", ascending=False)
    return {row: list(words[:MAX_REASONS]) for row, words in strongest.groupby("row")["word"]}


def value_phrase(name: str, cell: object) -> str:
    value = cell_text(tidy(cell)).removesuffix(" 00:00:00")
    return f"{name} is {abbreviate(value, 40) or 'missing'}"


def reasons(
    effects: pd.DataFrame,
    cells: pd.DataFrame,
    features: pd.DataFrame,
    text_columns: Collection[str],
    predict: Predict,
    classes: Array,
) -> dict[str, list[str]]:
    """The columns `reason_1` and so on. The frames have the same columns, and `classes` each row's aim."""
    sizes, names = effects.to_numpy(), list(effects)
    main = np.argsort(-np.abs(sizes), axis=1, kind="stable")[:, :MAX_REASONS]
    is_felt = np.abs(sizes) >= MIN_EFFECT

    words = {}
    for k in map(names.index, text_columns):
        rows = np.flatnonzero((main == k).any(axis=1) & is_felt[:, k])
        if len(rows):
            found = word_effects(predict, features.iloc[rows], names[k], classes[rows])
            for row, telling in telling_words(found, np.sign(sizes[rows, k])).items():
                words[rows[row], k] = telling

    values = cells.to_numpy(object)

    def phrase(row: int, k: int) -> str:
        if not is_felt[row, k]:
            return ""
        if (row, k) in words:
            fact = f"{names[k]} has {quoted(words[row, k])}"
        else:
            fact = value_phrase(names[k], values[row, k])
        return f"{fact}: {'raises' if sizes[row, k] > 0 else 'lowers'}"

    return {
        f"reason_{rank}": [phrase(row, k) for row, k in enumerate(columns)]
        for rank, columns in enumerate(main.T, 1)
    }
