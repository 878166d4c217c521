"""Write files so that a failure leaves the old ones as they were."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def name_in_errors(path: Path) -> Iterator[None]:
    """Make any OSError inside the context name `path`, and not a temporary file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def write_files(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """Write each path's bytes. No file is replaced until all of them have been written in full."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, parts in contents.items():
            real = path.resolve()  # a link stays, and its file is replaced
            existing = next(parent for parent in real.parents if parent.exists())
            with name_in_errors(path):
                folder = cleanup.enter_context(TemporaryDirectory(prefix=".aecoc-", dir=existing))
                drafts[path] = Path(folder, real.name)
                drafts[path].touch()  # so that a bad name fails before any slow work
            # Producing a part may fail too, through no fault of `path`. So each write is guarded alone.
            for part in parts:
                with name_in_errors(path), drafts[path].open("ab") as file:
                    file.write(part)
            with name_in_errors(path), drafts[path].open("ab") as file:
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            real = path.resolve()
            with name_in_errors(path):
                if real.exists():
                    shutil.copymode(real, draft)
                real.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(real)
