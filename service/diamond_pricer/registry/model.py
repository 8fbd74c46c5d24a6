"""Opens one model's folder, and refuses it unless it answers as it did when it was made."""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diamond_pricer.errors import DamagedModel
from diamond_pricer.registry.binding import Binding
from diamond_pricer.registry.manifest import FORMAT_VERSION, Manifest
from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import Rows

MANIFEST, GRAPH, LISTINGS = "manifest.json", "model.onnx", "listings.npz"


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    binding: Binding
    runtime: Runtime
    packed_listings: bytes | None

    def run(self, rows: Rows) -> Rows:
        return self.runtime(self.binding.to_model(rows))

    def listings(self) -> tuple[Rows, Rows] | None:
        """The training stones and their prices, if the model kept them."""
        if self.packed_listings is None:
            return None
        with np.load(io.BytesIO(self.packed_listings)) as arrays:
            return self.binding.from_model(arrays["columns"].T), arrays["prices"]


def pack_listings(rows: Rows, prices: Rows) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, columns=np.ascontiguousarray(rows.T), prices=prices)
    return packed.getvalue()


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads(_read(folder, MANIFEST))
        if content["format_version"] > FORMAT_VERSION:
            raise _damaged(
                folder,
                f"it has format {content['format_version']}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade diamond-pricer",
            )
        manifest = Manifest.model_validate(content)
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder, f"{MANIFEST} is not a valid manifest") from None
    if manifest.label != _label(folder):
        raise _damaged(folder, f"its manifest is that of {manifest.label}")
    return manifest


def load_model(folder: Path) -> Model:
    manifest = read_manifest(folder)
    try:
        binding = Binding(manifest)
    except ValueError as error:
        raise _damaged(folder, str(error)) from None
    graph = _read(folder, GRAPH, manifest.onnx.sha256)
    listings = _read(folder, LISTINGS, manifest.listings_sha256) if manifest.listings_sha256 else None
    try:
        run = Runtime(graph, manifest.searches_neighbours, is_served=True)
        answers = run(np.array([probe.row for probe in manifest.probes], np.float32))
        same = np.allclose(answers, [probe.answer for probe in manifest.probes], rtol=1e-4, atol=1e-5)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise _damaged(folder, f"ONNX Runtime can't run it ({type(error).__name__})") from error
    if not same:
        raise _damaged(folder, "its test stones no longer get the answers that they got when it was made")
    return Model(manifest, binding, run, listings)


def _read(folder: Path, name: str, sha256: str | None = None) -> bytes:
    try:
        content = (folder / name).read_bytes()
    except OSError as error:
        raise _damaged(folder, f"{name} can't be read ({error.strerror})") from None
    if sha256 is not None and hashlib.sha256(content).hexdigest() != sha256:
        raise _damaged(folder, f"{name} doesn't match its checksum")
    return content


def _label(folder: Path) -> str:
    return f"{folder.parent.name}:{folder.name}"


def _damaged(folder: Path, reason: str) -> DamagedModel:
    return DamagedModel(f"Model {_label(folder)} can't be loaded: {reason}.")
