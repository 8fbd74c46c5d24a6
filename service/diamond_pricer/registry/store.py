"""The folder of models: immutable versions, and for each name a note of which one is live."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from diamond_pricer.errors import DamagedModel, PricerError, UnknownModel, quoted
from diamond_pricer.files import whole_file
from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.registry.model import MANIFEST, Model, load_model, read_manifest
from diamond_pricer.stones.kinds import Task

RESERVED = "bundled-"
# What each stands for until a user promotes a model of their own.
DEFAULT_NAMES = {"price": "bundled-market", "cut": "bundled-cut"}
_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
_VERSION = r"[1-9][0-9]{0,8}"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the models inside the package; a checkout has them at its top.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1] / "models"

# By stamp.
_held: WeakValueDictionary[Hashable, Model] = WeakValueDictionary()


class Ref(NamedTuple):
    name: str
    version: int

    def __str__(self) -> str:
        return f"{self.name}:{self.version}"


class History(BaseModel, defer_build=True):
    live: int | None = None
    before: list[int] = []
    # Remembered, so that the number of a deleted version is never given to another.
    newest: int = 0
    # Tells a rollback to the bundled model from a folder that has lost its contents.
    rolled_back: bool = False


def parse_reference(reference: str) -> tuple[str, int | None]:
    found = re.fullmatch(rf"({_NAME})(?::({_VERSION}))?", reference)
    if found is None:
        raise UnknownModel(f"{quoted(reference)} is not a model's name. Give NAME or NAME:VERSION.")
    return found[1], int(found[2]) if found[2] else None


class Registry:
    """A user's models, together with the bundled ones."""

    def __init__(self, folder: Path, bundled: Path = BUNDLED) -> None:
        self.folder = folder
        self._bundled = bundled

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None = None, *, must_exist: bool = True) -> "Registry":
        """The given folder, else that of DIAMOND_PRICER_MODELS, else the user's own."""
        named = folder or os.environ.get("DIAMOND_PRICER_MODELS")
        if not named:
            return cls(user_data_path("diamond-pricer", appauthor=False) / "models")
        path = Path(named).expanduser().absolute()
        if not path.is_dir() and (must_exist or path.exists()):
            raise PricerError(f"There is no models folder at {named}.")
        return cls(path)

    def names(self) -> list[str]:
        found = {path.name for root in (self.folder, self._bundled) for path in root.glob("*")}
        return sorted(name for name in found if re.fullmatch(_NAME, name) and self.versions(name))

    def versions(self, name: str) -> list[int]:
        found = (path.name for path in self._home(name).glob("*"))
        return sorted(int(version) for version in found if re.fullmatch(_VERSION, version))

    def history(self, name: str) -> History:
        try:
            return History.model_validate_json((self._home(name) / "live.json").read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return History()
        except (OSError, ValidationError):
            raise DamagedModel(f"The live.json of {name} can't be read. Delete it, and promote again.") from None

    def resolve(self, reference: str) -> Ref:
        """The real model that `NAME` or `NAME:VERSION` stands for now."""
        name, version = parse_reference(reference)
        version = version or self.history(name).live
        if version is None and name in DEFAULT_NAMES:
            return self.resolve(DEFAULT_NAMES[name])
        if version is not None and self.path(Ref(name, version)).is_dir():
            return Ref(name, version)
        versions = self.versions(name)
        if not versions:
            raise UnknownModel(f"There is no model {reference}. There are: {', '.join(self.names())}.")
        if version is None:
            raise UnknownModel(f"No version of {name} is live. Ask for {name}:{versions[-1]}, or promote it.")
        raise UnknownModel(f"{name} has no version {version}. Its newest is {versions[-1]}.")

    def path(self, ref: Ref) -> Path:
        return self._home(ref.name) / str(ref.version)

    def stamp(self, ref: Ref) -> Hashable:
        """A value that changes whenever one of the version's files is changed, replaced or removed."""
        try:
            found = {path: path.stat() for path in self.path(ref).iterdir()}
        except OSError as error:
            raise DamagedModel(f"Model {ref} can't be read ({error.strerror}).") from None
        return ref, frozenset((path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items())

    def manifest(self, ref: Ref) -> Manifest:
        return read_manifest(self.path(ref))

    def load(self, ref: Ref) -> Model:
        """A model that this process still holds is not loaded again, unless its files have changed."""
        stamp = self.stamp(ref)
        model = _held.get(stamp) or load_model(self.path(ref))
        _held[stamp] = model
        return model

    def check_name(self, name: str, task: Task) -> None:
        """Raise unless a model for this task may be added under this name."""
        if not re.fullmatch(_NAME, name):
            raise PricerError(f"{quoted(name)} can't name a model: use lower-case letters, digits, - and _.")
        self.check_writable(name)
        held = name if name in DEFAULT_NAMES else self._task_of(name)
        if held and held != task:
            raise PricerError(f"{name} names a {held} model. Give the {task} model another name.")

    def check_writable(self, name: str) -> None:
        """Raise unless the name's folder can be made and written to. Nothing is left behind."""
        if name.startswith(RESERVED) and self.folder != self._bundled:
            raise PricerError(f"Names that start with {RESERVED} are kept for the models that ship.")
        home = self._home(name)
        try:
            tempfile.TemporaryFile(dir=next(path for path in (home, *home.parents) if path.exists())).close()
        except OSError as error:
            raise PricerError(f"The models folder {self.folder} can't be written to: {error.strerror}.") from None

    def add(self, manifest: Manifest, files: Mapping[str, bytes]) -> Ref:
        """Store the next version of the manifest's name. A reader sees all of it or none."""
        self.check_name(manifest.name, manifest.task)
        home = self._home(manifest.name)
        draft = home / f".draft-{secrets.token_hex(4)}"
        with self._lock(manifest.name):
            # Only the lock's holder writes drafts, so any other was left by a killed process.
            for stale in home.glob(".draft-*"):
                shutil.rmtree(stale, ignore_errors=True)
            history = self.history(manifest.name)
            version = max([history.newest, *self.versions(manifest.name)]) + 1
            numbered = manifest.model_copy(update={"version": version}).model_dump_json(indent=1) + "\n"
            draft.mkdir()
            try:
                for name, content in {**files, MANIFEST: numbered.encode()}.items():
                    with whole_file(draft / name) as file:
                        file.write(content)
                draft.rename(home / str(version))
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            self._write_history(manifest.name, history, newest=version)
        return Ref(manifest.name, version)

    def promote(self, ref: Ref) -> None:
        self.check_writable(ref.name)
        self.load(self.resolve(str(ref)))
        with self._lock(ref.name):
            history = self.history(ref.name)
            if history.live != ref.version:
                before = [*history.before, history.live] if history.live else history.before
                self._write_history(ref.name, history, live=ref.version, before=before, rolled_back=False)

    def rollback(self, name: str) -> Ref:
        """Make live the version that was live before, and return it."""
        self.check_writable(name)
        # This raises for an unknown name. A live version is not resolved, since its loss is a reason to go back.
        if self.history(parse_reference(name)[0]).live is None:
            self.resolve(name)
        with self._lock(name):
            history = self.history(name)
            if history.before:
                self.load(Ref(name, history.before[-1]))
                self._write_history(name, history, live=history.before[-1], before=history.before[:-1])
            elif history.live and name in DEFAULT_NAMES:
                self._write_history(name, history, live=None, rolled_back=True)
            else:
                raise PricerError(f"{name} has no earlier live version to go back to.")
            return self.resolve(name)

    def _task_of(self, name: str) -> Task | None:
        """That of the newest version whose manifest can be read, so that a damaged one can be replaced."""
        for version in reversed(self.versions(name)):
            with suppress(DamagedModel):
                return self.manifest(Ref(name, version)).task
        return None

    def _home(self, name: str) -> Path:
        return (self._bundled if name.startswith(RESERVED) else self.folder) / name

    def _lock(self, name: str) -> AbstractContextManager[object]:
        # Only writers need it, and it would cost each server worker several MB.
        from filelock import FileLock

        self._home(name).mkdir(parents=True, exist_ok=True)
        return FileLock(self._home(name) / ".lock")

    def _write_history(self, name: str, history: History, **changes: object) -> None:
        with whole_file(self._home(name) / "live.json") as file:
            file.write(history.model_copy(update=changes).model_dump_json().encode() + b"\n")
