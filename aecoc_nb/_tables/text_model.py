"""Load a pretrained sentence encoder, check that it is the one that a model knows, and run it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from hashlib import file_digest, sha256
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from aecoc_nb._base.resources import iter_blocks, progress_bar
from aecoc_nb._base.types import Array
from aecoc_nb._persist.records import Record

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

# Its embedding shows a change that no revision does, as in a damaged cache or another tokeniser.
PROBE_TEXT = "Is this the Same encoder as in 2024? Ça dépend: 同じ, тот же."
MIN_PROBE_COSINE = 0.9999  # other hardware rounds differently, by far less than this allows
TEXTS_PER_STEP = 256  # of the progress bar
MAX_RECENT_TEXTS = 50_000  # their embeddings take about 100 MB


def load_encoder(name: str, revision: str | None = None) -> "SentenceTransformer":
    """Load a sentence-transformers model by its name or folder, without running any code of its own."""
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging
    except ImportError as error:
        raise ValueError(
            f"The text model {name!r} needs sentence-transformers: pip install 'aecoc_nb[text]'"
        ) from error

    shows_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        return SentenceTransformer(name, revision=revision, trust_remote_code=False)
    except Exception as error:  # the hub, the network and the files each fail in their own ways
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"The text model {name!r} cannot be loaded. It must be a folder, or a model on the "
            f"Hugging Face Hub that is in the cache or can be downloaded. The cause: {cause}"
        ) from error
    finally:
        if shows_bars:
            logging.enable_progress_bar()


def run_encoder(encoder: "SentenceTransformer", texts: list[str]) -> Array:
    """Embed some texts as float32 rows of unit length."""
    embeddings = encoder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(embeddings, np.float32)


def hash_folder(folder: Path) -> str:
    """Return a SHA-256 of the contents of a model's folder, but for its notes and hidden files."""
    digest = sha256()
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and path.suffix != ".md" and not is_hidden:
            with path.open("rb") as file:
                digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


@lru_cache(maxsize=1)
def get_recent_embeddings(name: str, revision: str | None) -> dict[str, Array]:
    """Return the encoder's latest embeddings by text, which spare each method and fold a new run."""
    return {}


class TextModel(Record, tag="TextModel"):
    """The identity of a pretrained encoder. Its weights are loaded on first use, and never saved."""

    name: str
    is_folder: bool
    revision: str | None  # the Hub's commit, or the folder's hash
    probe: Array  # its embedding of `PROBE_TEXT`

    @classmethod
    def load(cls, name: str) -> Self:
        """Load the encoder that a name or a folder now holds, and record which it is."""
        encoder, is_folder = load_encoder(name), Path(name).is_dir()
        commit = encoder.model_card_data.base_model_revision
        revision = hash_folder(Path(name)) if is_folder else commit and str(commit)
        model = cls(name, is_folder, revision, run_encoder(encoder, [PROBE_TEXT])[0])
        vars(model)["encoder"] = encoder
        return model

    @cached_property
    def encoder(self) -> "SentenceTransformer":
        """The loaded encoder. Raise a ValueError if it is missing, or is not the one of the fit."""
        folder, fix = Path(self.name), "Restore it, or fit the model again."
        changed = f"The text model {self.name!r} is not the one that this model was fitted with."
        if self.is_folder and not folder.is_dir():
            raise ValueError(f"The text model's folder, {folder.absolute()}, is missing. {fix}")
        if folder.is_dir() and hash_folder(folder) != self.revision:
            raise ValueError(f"{changed} {fix}")
        encoder = load_encoder(self.name, None if self.is_folder else self.revision)
        probe = run_encoder(encoder, [PROBE_TEXT])[0]
        if probe.shape != self.probe.shape or not probe @ self.probe >= MIN_PROBE_COSINE:
            raise ValueError(f"{changed} {fix}")
        return encoder

    def embed(self, texts: Sequence[str], verbose: bool = False) -> Array:
        """Embed each distinct text once, and return a row for every text. An empty one gets zeros."""
        distinct, blank = dict.fromkeys(filter(None, texts)), np.zeros_like(self.probe)
        if not distinct:
            return np.tile(blank, (len(texts), 1))
        encoder, recent = self.encoder, get_recent_embeddings(self.name, self.revision)
        known = {text: found for text in distinct if (found := recent.get(text)) is not None}
        new = sorted(
            sorted(distinct.keys() - known.keys()), key=len
        )  # so batches need little padding
        with progress_bar(verbose, "Encoding", total=len(new), unit=" texts") as bar:
            for batch in (new[step] for step in iter_blocks(len(new), 1, TEXTS_PER_STEP)):
                known.update(zip(batch, run_encoder(encoder, batch), strict=True))
                bar.update(len(batch))
        if len(recent) + len(new) > MAX_RECENT_TEXTS:
            recent.clear()
        recent.update(islice(known.items(), MAX_RECENT_TEXTS))
        return np.array([known.get(text, blank) for text in texts])
