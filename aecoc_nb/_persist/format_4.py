"""Migrations from format 4, which release 0.4.0 wrote."""

# That format had flags for what still older releases did differently. Each becomes ordinary state, or
# one of the records here, so that no other module knows of it.

from collections.abc import Iterable
from typing import Any, ClassVar, NoReturn

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from aecoc_nb._base.anonymising import CaseSummary
from aecoc_nb._base.types import Array, MatrixLike, State
from aecoc_nb._persist.format_3 import QUADRATIC_DECODERS
from aecoc_nb._persist.records import TAG, Record, to_plain

UNSPACED_SCRIPTS = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"  # as 0.4.0 split them
NO_SCRIPTS = "(?!)"  # a pattern that never matches


class MissingDriftProfile(Record, tag="MissingDriftProfile"):
    """Stands in for the training histograms, in a model from before 0.4.0."""

    periods: ClassVar[dict[str, list[float]]] = {}

    def drift(self, *_: object) -> NoReturn:
        """Refuse to test for drift, since there is nothing to compare with."""
        raise NotFittedError("This model is from a release that kept no histograms. Fit it again.")


class ScoresAsProbabilities(Record, tag="ScoresAsProbabilities"):
    """A binary learner from 0.1.0, whose quadratic loss read a score s as the probability (1 + s) / 2."""

    learner: BaseEstimator

    def decision_function(self, X: MatrixLike) -> Array:
        """Return the learner's scores, or ±1 if it only predicts."""
        if hasattr(self.learner, "decision_function"):
            return np.ravel(self.learner.decision_function(X))
        if hasattr(self.learner, "predict_proba"):
            return 2 * self.learner.predict_proba(X)[:, 1] - 1
        return 2.0 * self.learner.predict(X) - 1

    def predict_proba(self, X: MatrixLike) -> Array:
        """Convert each score s to the probabilities (1 - s) / 2 and (1 + s) / 2, without clipping."""
        scores = self.decision_function(X)
        return np.column_stack([1 - scores, 1 + scores]) / 2


class TextScorer(Record, tag="TextScorer"):
    """The ridge regression by which 0.4.0 turned a text into class scores, as features for its members."""

    part: Any  # the TextPart that gives a text's TF-IDF
    weights: Array  # tokens × scores
    intercepts: Array

    def transform(self, inputs: object) -> Array:
        """Return the class scores of new texts."""
        return self.part.encode(inputs).astype(float) @ self.weights + self.intercepts

    def list_sources(self) -> list[list[str]]:
        """List the text column's name once for each score."""
        return [[self.part.name]] * len(self.intercepts)


def migrate_text_scorer(scorer: State) -> None:
    """Give a text scorer two vocabularies: of its words and bigrams, and of its character n-grams.

    A bigram was stored as the positions of its two words, in the halves of an integer. The tokens were
    in order of first appearance, which spelled out the first texts, so they are sorted.
    """
    words, ngrams = scorer.pop("words").splitlines(), scorer.pop("runs").splitlines()
    pairs = (divmod(key, 2**32) for key in scorer.pop("known_pairs").tolist())
    words += [f"{words[first]} {words[second]}" for first, second in list(pairs)]
    idf, weights = (np.split(scorer.pop(name), [len(words)]) for name in ("rarities", "weights"))
    vocabularies, sorted_weights = [], []
    for half, tokens in enumerate([words, ngrams]):
        order = sorted(range(len(tokens)), key=tokens.__getitem__)
        vocabularies.append(
            {TAG: "Vocabulary", "lines": "\n".join(sorted(tokens)), "idf": idf[half][order]}
        )
        sorted_weights.append(weights[half][order])
    scorer["weights"] = 2**0.5 * np.vstack(sorted_weights, dtype=float)  # each half had unit length
    scorer["part"] = {
        TAG: "TextPart",
        "name": scorer.pop("name"),
        "vocabularies": {TAG: "list", "items": vocabularies},
        "is_common": [np.ones(len(half), bool) for half in idf],
    }


def migrate_text_columns(columns: Iterable[State]) -> None:
    """Replace each saved text column's `splits_unspaced` flag by the equivalent regex.

    It matches scripts written without spaces, such as Thai, or nothing if the flag was off.
    """
    for column in columns:
        if column[TAG] == "TextFeatures":
            was_split = column.pop("splits_unspaced", False)
            column["unspaced_pattern"] = UNSPACED_SCRIPTS if was_split else NO_SCRIPTS


def migrate_encoder(state: State) -> None:
    """Upgrade a TableEncoder saved in file format 4, recording how each text column is tokenised."""
    migrate_text_columns(state["_learned"].values())
    add_case_summary(state)


def migrate_profile(profile: State) -> None:
    """Upgrade a drift profile that has one histogram for each column.

    That of categories had the bins missing, unknown, uncommon, and then each common category. It
    becomes one with a single hashed bin, and one of the known share: a half if unknown, or else 1.
    """
    old_counts = profile["counts"]
    if profile["kinds"]:
        histograms = []
        for column, (kind, cuts) in enumerate(zip(profile["kinds"], profile["cuts"], strict=True)):
            counts = old_counts[column]
            if kind == "categories":
                missing, unknown, uncommon, *common = counts
                known = np.pad([0, unknown, counts.sum() - unknown], (0, len(common)))
                histograms.append(("known", column, np.array([0.75]), known))
                counts = np.array([missing, unknown + uncommon, *common, 0])
            histograms.append((kind, column, cuts, counts))
        kinds, columns, all_cuts, all_counts = map(list, zip(*histograms, strict=True))
        profile.update(kinds=kinds, columns=np.array(columns), cuts=all_cuts)
        profile["counts"] = np.array(all_counts)
    else:  # a sparse matrix, whose non-zero values are all taken to be below their mean
        profile.update(columns=np.arange(len(old_counts)), cuts=[np.full(len(old_counts), 1e300)])
        profile["counts"] = np.pad(old_counts, ((0, 0), (0, 2)))
    design_effect = profile.pop("rows_a_group") / profile.pop("distinct_share")
    profile["design_effects"] = np.full(len(profile["counts"]), design_effect)
    profile["n_rows"] = int(
        old_counts.sum(axis=1).max() + 2 * design_effect
    )  # two cases are hidden
    profile.update(known_words={}, n_hashed_bins=1)


def migrate_auto(state: State) -> None:
    """Upgrade the state of an AutoAECOCClassifier that was saved in model file format 4.

    Migrate its text columns, their scorers and its drift profile, or add a placeholder if it has no profile.
    """
    if state["_encoding"]:
        migrate_text_columns(state["_encoding"]["learned"]["items"])
    scorers = state["_features"].get("scorers")
    for scorer in scorers["items"] if scorers else ():
        if scorer[TAG] == "TextScorer":
            migrate_text_scorer(scorer)
    if state["_profile"]:
        migrate_profile(state["_profile"])
    state["_profile"] = state["_profile"] or to_plain(MissingDriftProfile())
    state.setdefault("_finds_columns_by_name", False)
    state["_confidence"] = None  # its held-out predictions were not kept


def add_case_summary(state: State) -> None:
    """Give an estimator a summary of its cases, with all that it knew: if features identify a row."""
    is_identifying = state.pop("_has_own_features", False)
    state["_case_summary"] = to_plain(CaseSummary(has_identifying_features=is_identifying))


def migrate_prototypes(state: State) -> None:
    """Upgrade an AnnealedPrototypeClassifier, which took noise to be enough for any prototype."""
    add_case_summary(state)
    state["_can_blur_hide"] = True


def migrate_ecoc(state: State) -> None:
    """Wrap an old ECOCClassifier's learners so that quadratic decoding predicts as it did.

    That decoder used to read a learner's score s as the probability (1 + s) / 2.
    """
    reads_probabilities = state.pop("_probability_decoders")
    if state["decoder"] in QUADRATIC_DECODERS and not reads_probabilities:
        state["estimators_"] = to_plain([*map(ScoresAsProbabilities, state["estimators_"])])
