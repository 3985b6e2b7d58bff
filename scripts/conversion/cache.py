"""Keeps results that are slow to get, with a hash of all that they depend on."""

from __future__ import annotations

import hashlib
import os
import pickle
from pathlib import Path
from typing import Callable, Iterable, TypeVar

from conversion.network import STORE

T = TypeVar("T")


def cached(name: str, files: Iterable[Path], versions: str, compute: Callable[[], T]) -> T:
    """There is one result for each name. It is computed again if a file or version has changed."""
    key = hashlib.sha256(versions.encode())
    for file in files:
        key.update(hashlib.sha256(file.read_bytes()).digest())
    path = STORE / "cache" / name
    content = path.read_bytes() if path.exists() else b""
    if content.startswith(key.digest()):
        value: T = pickle.loads(content[key.digest_size :])
        return value
    value = compute()
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{name}.{os.getpid()}")
    unfinished.write_bytes(key.digest() + pickle.dumps(value))
    unfinished.rename(path)
    return value
