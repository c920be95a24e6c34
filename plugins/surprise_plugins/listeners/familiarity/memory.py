"""What a network has learned, in a file that several voices and processes may add to at once."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from surprise_live.errors import SurpriseError, reason
from surprise_live.toolkit.models import ModelFile, check_new
from surprise_plugins.listeners.familiarity.network import INPUTS, Network

KIND = "familiarity"
MOST_CATEGORIES = 4096
LOCK_ATTEMPTS = 600  # A second or so in all: a show waits two for a listener to close.
_LOCK_PAUSE = 0.002
_ARRAYS = ("prototypes", "last_used")


class Memory:
    """A network that starts from the file `load`, or from nothing."""

    def __init__(self, load: Path | None, capacity: int) -> None:
        self.network = _read(load, capacity) if load else Network(capacity)
        self._loaded_clock = self.network.clock
        self._loaded_digest = _to_file(self.network).digest()

    def save(self, path: Path, vigilance: float) -> None:
        """Add what was learned to what `path` holds, or failing that, leave it beside `path`."""
        network = self.network
        if network.clock == self._loaded_clock:
            return
        try:
            with _locked(path):
                _to_file(self._added_to(path, vigilance) if path.exists() else network).save(path)
        except SurpriseError as error:
            spare = path.with_stem(f"{path.stem}-{uuid.uuid4().hex[:8]}")
            _to_file(network).save(spare)
            raise SurpriseError(f"{error}; what was learned is in {spare} instead") from error
        finally:
            self._loaded_clock = network.clock

    def _added_to(self, path: Path, vigilance: float) -> Network:
        ours = self.network
        theirs = _read(path, len(ours.prototypes))
        if _to_file(theirs).digest() == self._loaded_digest:
            return ours
        for prototype in ours.prototypes[ours.last_used > self._loaded_clock]:
            theirs.learn(prototype, vigilance, rate=0.5)
        return theirs


def check_destination(path: Path) -> None:
    """Refuse now what could not be saved after the show."""
    check_new(path, overwrite=True)
    if path.exists():
        _read(path, 0)
    if not os.access(path.parent, os.W_OK):
        raise SurpriseError(f"cannot write in {path.parent}; choose another path")


def _read(path: Path, capacity: int) -> Network:
    """The network has room for all that the file holds, even beyond `capacity`."""
    if not path.is_file():
        raise SurpriseError(f"there is no file {path}; name one that familiarity has saved")
    remedy = "name a file that familiarity has saved, or a new one to save to"
    try:
        file = ModelFile.load(path)
    except SurpriseError as error:  # Its remedies speak of --model.
        raise SurpriseError(f"{str(error).rpartition('; ')[0]}; {remedy}") from error
    prototypes, last_used = (file.arrays.get(name, np.zeros(0)) for name in _ARRAYS)
    size = last_used.size
    if not (
        file.kind == KIND
        and 0 < size <= MOST_CATEGORIES
        and (prototypes.shape, last_used.shape) == ((size, INPUTS), (size,))
        and prototypes.min() >= 0
    ):
        raise SurpriseError(f"{path} is not a familiarity memory; {remedy}")
    network = Network(max(capacity, size))
    network.prototypes[:size], network.last_used[:size] = prototypes, last_used
    network.size, network.clock = size, int(last_used.max())
    return network


def _to_file(network: Network) -> ModelFile:
    arrays = (network.prototypes[: network.size], network.last_used[: network.size])
    return ModelFile(KIND, dict(zip(_ARRAYS, arrays, strict=True)))


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = path.with_name(f"{path.name}.lock")
    for _ in range(LOCK_ATTEMPTS):
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError:
            time.sleep(_LOCK_PAUSE)
        except OSError as error:
            raise SurpriseError(f"cannot write {path}: {reason(error)}") from error
    else:
        raise SurpriseError(f"{path} is locked; delete {lock} if nothing else is saving")
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)
