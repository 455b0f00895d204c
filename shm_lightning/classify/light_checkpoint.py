"""A checkpoint's content with arrays for tensors, read without torch, which is slow to import."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.arrays import Array


def _array(storage: Array, offset: int, shape: Any, strides: Any, *_: Any) -> Array:
    """NumPy refuses a view that would reach outside the storage."""
    if not isinstance(storage, np.ndarray):
        raise TypeError("not a storage")
    size = storage.itemsize
    return np.ndarray(
        shape, storage.dtype, storage.data, offset * size, [n * size for n in strides]
    )


# All that a pickle may name. Nothing is imported for it.
_ALLOWED = {
    ("collections", "OrderedDict"): OrderedDict,
    ("torch._utils", "_rebuild_tensor_v2"): _array,
    ("torch", "ByteStorage"): "u1",
    ("torch", "DoubleStorage"): "<f8",
    ("torch", "FloatStorage"): "<f4",
    ("torch", "LongStorage"): "<i8",
}


def read_without_torch(path: Path) -> Any:
    """None where the file holds anything but plain types and such tensors, or is broken."""

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return _ALLOWED[module, name]

        def persistent_load(self, pid: Any) -> Array:
            _, dtype, key, *_ = pid
            return np.frombuffer(archive.read(f"{folder}/data/{key}"), dtype)

    try:
        with zipfile.ZipFile(path) as archive:
            folder = archive.namelist()[0].partition("/")[0]
            return Reader(archive.open(f"{folder}/data.pkl")).load()
    except Exception:  # torch's own reader will name the problem
        return None
