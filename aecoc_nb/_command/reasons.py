"""Explain each prediction in words, for `aecoc predict --explain`."""

# A row's reasons are its columns' largest effects, whichever way they point. Each is told with the
# cell as the user wrote it, as in "tenure is 1: raises".

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aecoc_nb._base.resources import iter_blocks
from aecoc_nb._base.types import Array, MatrixLike
from aecoc_nb._command.batches import BatchReader
from aecoc_nb._decisions.doubtful_labels import class_log_odds
from aecoc_nb._decisions.styling import shorten_name
from aecoc_nb._tables.cells import normalise_cell
from aecoc_nb._tables.columns import cell_to_text, to_text
from aecoc_nb._tables.kinds import UNSPACED, WORD, tokenize
from aecoc_nb._tables.names import format_names
from aecoc_nb._tables.typed import TypedTable
from aecoc_nb.auto import AutoAECOCClassifier

MAX_REASONS = 3  # for a row, and words for a text: what a person can take in at a glance
MIN_EFFECT = 0.05  # in log odds; it moves a probability by about a point at most
MIN_EFFECT_SHARE = 0.1  # of the row's largest, beside which a smaller one is noise
MAX_WORDS_TRIED = 200  # of a text, since each costs a prediction
PredictProba = Callable[[TypedTable], Array]


def list_first_words(text: str) -> list[str]:
    """List a text's distinct words in the order in which they appear, up to `MAX_WORDS_TRIED`."""
    return sorted(tokenize(text), key=text.casefold().find)[:MAX_WORDS_TRIED]


def remove_word(text: str, word: str) -> str:
    """Remove `word`, which must be case-folded, from a text in any letter case."""
    if UNSPACED.match(word):
        return text.replace(word, " ")
    spaced = UNSPACED.sub(r" \g<0> ", text)
    return WORD.sub(lambda found: "" if found[0].casefold() == word else found[0], spaced)


def measure_word_effects(
    predict_proba: PredictProba, table: TypedTable, name: str, classes: Array
) -> pd.DataFrame:
    """Measure how far each word of a text column raises the log odds of its row's given class.

    Each word is taken out in turn, and the row is predicted again.
    """
    texts = table.columns[name].texts()
    pairs = [(row, word) for row, text in enumerate(texts) for word in list_first_words(text)]
    words = pd.DataFrame(pairs, columns=["row", "word"]).astype({"row": int})
    probabilities = predict_proba(table)
    log_odds, effects = class_log_odds(probabilities, classes), np.zeros(len(pairs))
    floats_per_row = max(map(len, texts)) + len(table.columns) + probabilities.shape[1]
    for block in iter_blocks(len(pairs), floats_per_row):
        rows = words["row"].to_numpy()[block]
        shortened = pd.Series([remove_word(texts[row], word) for row, word in pairs[block]])
        changed = table[rows]
        changed.columns[name] = changed.columns[name]._replace(text=to_text(shortened).to_numpy())
        effects[block] = log_odds[rows] - class_log_odds(predict_proba(changed), classes[rows])
    return words.assign(effect=effects)


def select_key_words(words: pd.DataFrame, directions: Array) -> dict[int, list[str]]:
    """Select, for each row, the words with the largest effects in the direction of its whole text."""
    words = words.assign(strength=words["effect"] * directions[words["row"]])
    strongest = words[words["strength"] >= MIN_EFFECT].sort_values("strength", ascending=False)
    return {row: list(own[:MAX_REASONS]) for row, own in strongest.groupby("row")["word"]}


def describe_cell(name: str, cell: object) -> str:
    """Describe one cell in a short phrase, such as "tenure is 1" or "age is missing"."""
    value = cell_to_text(normalise_cell(cell)).removesuffix(" 00:00:00")
    return f"{name} is {shorten_name(value, 40) or 'missing'}"


def write_reasons(
    effects: Array, cells: Array, table: TypedTable, predict_proba: PredictProba, classes: Array
) -> dict[str, list[str]]:
    """Put each row's largest column effects into words, as the output columns `reason_1` and so on.

    `effects` and `cells` have the typed table's shape, and `classes` has each row's explained class.
    """
    names = list(table.columns)
    largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MAX_REASONS]
    sizes = np.abs(effects)
    is_notable = sizes >= np.maximum(
        MIN_EFFECT, MIN_EFFECT_SHARE * sizes.max(axis=1, keepdims=True)
    )

    key_words = {}
    for k, name in enumerate(names):
        rows = np.flatnonzero((largest == k).any(axis=1) & is_notable[:, k])
        if table.columns[name].kind == "text" and len(rows):
            words = measure_word_effects(predict_proba, table[rows], name, classes[rows])
            for row, selected in select_key_words(words, np.sign(effects[rows, k])).items():
                key_words[rows[row], k] = selected

    def phrase(row: int, k: int) -> str:
        if not is_notable[row, k]:
            return ""
        if (row, k) in key_words:
            fact = f"{names[k]} has {format_names(key_words[row, k])}"
        else:
            fact = describe_cell(names[k], cells[row, k])
        return f"{fact}: {'raises' if effects[row, k] > 0 else 'lowers'}"

    return {
        f"reason_{rank}": [phrase(row, k) for row, k in enumerate(columns)]
        for rank, columns in enumerate(largest.T, 1)
    }


@dataclass
class Explainer:
    """The writer of the output columns that explain an `AutoAECOCClassifier`'s predictions."""

    model: AutoAECOCClassifier
    reader: BatchReader
    positive: int | None  # the position of the class of interest

    def predict_proba(self, table: TypedTable) -> Array:
        """Predict the class probabilities of a typed table's rows."""
        return self.model.predict_proba(self.reader.make_inputs(table))

    def compute_effects(self, X: MatrixLike, label: Hashable | None = None) -> pd.DataFrame:
        """Compute each table column's effect on the log odds of a class, or of each row's likeliest."""
        by_input = pd.DataFrame(self.model.explain(X, label).T, self.reader.get_input_sources())
        return by_input.groupby(level=0).sum().reindex(list(self.reader.spellings), fill_value=0).T

    def explain(
        self, cells: pd.DataFrame, table: TypedTable, X: MatrixLike, probabilities: Array
    ) -> dict[str, object]:
        """Return output columns that explain each prediction, in words and as an effect per column.

        The words explain the positive class, if any, and the effects explain the likeliest class.
        """
        effects, likeliest = self.compute_effects(X), probabilities.argmax(axis=1)
        classes, class_effects = likeliest, effects
        if self.positive is not None:
            classes = np.full(len(cells), self.positive)
            if len(self.model.classes_) == 2:  # what speaks for one class speaks against the other
                class_effects = effects.mul(np.where(likeliest == classes, 1, -1), axis=0)
            else:
                class_effects = self.compute_effects(X, self.model.classes_[self.positive])
        own_cells = cells[list(self.reader.spellings.values())].to_numpy(object)
        return {
            **write_reasons(
                class_effects.to_numpy(), own_cells, table, self.predict_proba, classes
            ),
            "main_reason": effects.idxmax(axis=1).to_numpy(),
            **{f"effect_{name}": effects[name].to_numpy() for name in effects},
        }
