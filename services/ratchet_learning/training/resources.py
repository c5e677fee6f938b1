"""Fetches the weights to train on, unless the memory or the disk is too small for the training."""

import shutil
from pathlib import Path
from typing import Any

import psutil

from ratchet.errors import EnvironmentFault

_FILES: dict[str, Any] = {
    "allow_patterns": ["*.json", "*.safetensors", "*.jinja"],
    "ignore_patterns": "*/*",
}
# As multiples of the weights' size in 16 bits. The merge holds them in 32, beside the GGUF's 8.
_MEMORY, _DISK = 3.0, 1.2  # The disk takes the GGUF, and Ollama's copy of it.
_LIBRARY_BYTES = 10**9


def weights_with_room(weights: str, output: Path) -> Path:
    folder = Path(weights).expanduser()
    if folder.is_dir():
        _require(_size_of(folder), output)
        return folder
    from huggingface_hub import constants, snapshot_download

    try:
        files = snapshot_download(weights, dry_run=True, **_FILES)
    except Exception as error:
        return weights_with_room(_cached(weights, error), output)
    size = sum(file.file_size or 0 for file in files)
    _require(size, output)
    if any(file.will_download for file in files):
        Path(constants.HF_HUB_CACHE).mkdir(parents=True, exist_ok=True)
        _require_disk(size * (1 + _DISK), Path(constants.HF_HUB_CACHE))
    return Path(snapshot_download(weights, **_FILES))


def _cached(weights: str, error: Exception) -> str:
    from huggingface_hub import snapshot_download

    try:
        return str(snapshot_download(weights, local_files_only=True, **_FILES))
    except Exception:
        raise EnvironmentFault(
            f'learn_weights is "{weights}", which is no folder, and cannot be had from '
            f"huggingface.co ({type(error).__name__})."
        ) from error


def _size_of(folder: Path) -> int:
    if size := sum(file.stat().st_size for file in folder.glob("*.safetensors")):
        return size
    raise EnvironmentFault(f"{folder} has no .safetensors file. Check learn_weights.")


def _require(size: int, output: Path) -> None:
    needed, free = size * _MEMORY + _LIBRARY_BYTES, psutil.virtual_memory().available
    if free < needed:
        raise EnvironmentFault(
            f"it needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free."
        )
    _require_disk(size * _DISK, output)


def _require_disk(needed: float, folder: Path) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise EnvironmentFault(
            f"it needs {needed / 1e9:.1f} GB in {folder}, and {free / 1e9:.1f} GB is free."
        )
