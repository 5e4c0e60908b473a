"""The environment variables that a worker starts with."""

import functools
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

_FIXED = {
    "CUDA_CACHE_DISABLE": "1",  # it answers with an empty log, so a warning would show only once
    "PYOPENCL_NO_CACHE": "1",  # it would hold nothing of use, and fails in a read-only home
    "OPENBLAS_NUM_THREADS": "1",
}


def for_worker(extra: Mapping[str, str]) -> dict[str, str]:
    env = {**os.environ, **_FIXED, **extra, "PYTHONPATH": _import_path()}
    caches = env.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if not _can_write(Path(env.get("POCL_CACHE_DIR") or Path(caches, "pocl", "kcache"))):
        env["POCL_CACHE_DIR"] = _spare_cache().name  # PoCL builds nothing without one
    return env


def _can_write(folder: Path) -> bool:
    nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)), folder)
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)


@functools.cache
def _spare_cache() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="clnb-cache-", ignore_cleanup_errors=True)


def _import_path() -> str:
    """Lets the worker find this very clnb, installed or not."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    inherited = os.environ.get("PYTHONPATH")
    return os.pathsep.join([inherited, root] if inherited else [root])
