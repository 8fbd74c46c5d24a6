"""Files that appear whole or not at all, and temporary folders that don't outlast their use."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_TEMPORARY = "diamond-pricer-{}.tmp"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():
        # A pipe or a device can't be replaced, only written to.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A private folder. If this process is killed, `remove_abandoned_folders` in a later one removes it."""
    folder = Path(tempfile.gettempdir(), _TEMPORARY.format(secrets.token_hex(8)))
    with _locked_then_removed(folder):
        folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned_folders() -> None:
    for folder in Path(tempfile.gettempdir()).glob(_TEMPORARY.format("*")):
        # The lock can't be had while the folder is in use, or if it is another user's.
        with suppress(OSError), _locked_then_removed(folder):
            pass


@contextmanager
def _locked_then_removed(folder: Path) -> Iterator[None]:
    """The system releases a lock when its holder dies, however that happens."""
    # Imported here, since most commands never need it.
    from filelock import FileLock

    lock_file = folder.with_suffix(".lock")
    lock = FileLock(lock_file, blocking=False, thread_local=False)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        lock_file.unlink(missing_ok=True)
