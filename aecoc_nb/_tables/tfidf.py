"""Texts as TF-IDF: count each text's tokens, and weigh those that a vocabulary knows."""

# A token that occurs k times in a text, and in n of the N training texts, has the value
# (1 + log k) (1 + log((1 + N) / (1 + n))), as in scikit-learn. Each text is then scaled to unit
# length. Unlike scikit-learn's, this finds a word's character n-grams once, however often it occurs.

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count, pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from aecoc_nb._base.types import Array, Sparse
from aecoc_nb._persist.records import Record

WORD_OR_MARK = re.compile(r"\w{1,200}|[^\w\s]")  # a longer word is taken in pieces
NO_WORDS = " "  # the one token of an empty text, since that may say something too


class TokenCounts(NamedTuple):
    """How often each of some texts has each token."""

    matrix: Sparse  # texts × tokens
    tokens: list[str]

    def count_texts(self) -> Array:
        """Return each token's document frequency: the number of texts that have it."""
        return np.bincount(self.matrix.indices, minlength=len(self.tokens))


def count_tokens(token_lists: Iterable[Iterable[str]]) -> TokenCounts:
    """Count the tokens of each list. Each is swapped for a number at once, which takes less room."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    columns, ends = array("i"), array("i", [0])
    for tokens in token_lists:
        columns.extend(map(numbers.__getitem__, tokens))
        ends.append(len(columns))
    cells = np.ones(len(columns), np.float32), np.asarray(columns), np.asarray(ends)
    matrix = sparse.csr_array(cells, (len(ends) - 1, len(numbers)))
    matrix.sum_duplicates()
    return TokenCounts(matrix, list(numbers))


def list_words_and_bigrams(text: str) -> list[str]:
    """List a text's words and marks in lower case, and then each adjacent pair of them."""
    words = WORD_OR_MARK.findall(text.casefold())
    return [*words, *map(" ".join, pairwise(words))] or [NO_WORDS]


def list_char_ngrams(token: str, max_length: int) -> list[str]:
    """List a word's character n-grams from length 2, with a space at each end. A bigram has none."""
    if " " in token:
        return []
    padded = f" {token} "
    return [padded[k : k + n] for n in range(2, max_length + 1) for k in range(len(padded) - n + 1)]


def count_words_and_ngrams(texts: Iterable[str], max_length: int) -> list[TokenCounts]:
    """Count some texts' words and bigrams, and separately their words' character n-grams."""
    words = count_tokens(map(list_words_and_bigrams, texts))
    by_word = count_tokens(list_char_ngrams(token, max_length) for token in words.tokens)
    return [words, TokenCounts(words.matrix @ by_word.matrix, by_word.tokens)]


def compute_idf(n_texts: int, frequencies: Array | int) -> Array:
    """Return the smoothed inverse document frequency of tokens that so many of the texts have."""
    return 1 + np.log((1 + n_texts) / (1 + frequencies))


def select_commonest(
    counts: TokenCounts, max_tokens: int, is_allowed: Array | bool = True
) -> Array:
    """Return the positions of the allowed tokens that the most texts have, in alphabetical order.

    The order in which tokens first appear would spell out the first texts.
    """
    frequencies = counts.count_texts() * is_allowed
    order = np.array(sorted(range(len(frequencies)), key=counts.tokens.__getitem__), dtype=int)
    commonest = order[np.sort(np.argsort(-frequencies[order], kind="stable")[:max_tokens])]
    return commonest[frequencies[commonest] > 0]


class Vocabulary(Record, tag="Vocabulary"):
    """Known tokens, with the inverse document frequency of each."""

    lines: str  # one token to a line; an array would give each the room of the longest
    idf: Array
    unknown_idf: float = 0.0  # with which an unknown token counts in its text's length

    @classmethod
    def from_tokens(cls, tokens: Sequence[str], idf: Array, unknown_idf: float = 0.0) -> Self:
        """Build a vocabulary from a list of tokens, none of which has a line break."""
        return cls("\n".join(tokens), idf, unknown_idf)

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each known token, in their order."""
        return dict(zip(self.lines.splitlines(), count()))

    def select(self, is_kept: Array) -> Self:
        """Return a copy that knows only some of the tokens."""
        tokens = [*compress(self.positions, is_kept)]
        return self.from_tokens(tokens, self.idf[is_kept], self.unknown_idf)

    def weigh(self, counts: TokenCounts) -> Sparse:
        """Return the TF-IDF of some texts, as texts × known tokens."""
        matrix, n_texts = counts.matrix, counts.matrix.shape[0]
        positions = np.array([self.positions.get(token, -1) for token in counts.tokens], np.int32)
        is_known = positions >= 0
        idf = np.full(len(positions), self.unknown_idf, self.idf.dtype)
        idf[is_known] = self.idf[positions[is_known]]

        values = (1 + np.log(matrix.data, dtype=idf.dtype)) * idf[matrix.indices]
        rows = np.repeat(np.arange(n_texts, dtype=np.int32), np.diff(matrix.indptr))
        kept = is_known[matrix.indices]
        ends = rows[kept].searchsorted(np.arange(n_texts + 1, dtype=np.int32)).astype(np.int32)
        cells = values[kept], positions[matrix.indices[kept]], ends
        tfidf = sparse.csr_array(cells, (n_texts, len(self.idf)))
        tfidf.sort_indices()  # so that a text's sums round alike in any batch

        known_squares = np.bincount(rows[kept], tfidf.data**2, n_texts)
        unknown_squares = np.bincount(rows[~kept], values[~kept] ** 2, n_texts)
        tfidf.data /= np.sqrt(known_squares + unknown_squares).astype(idf.dtype)[rows[kept]]
        return tfidf
