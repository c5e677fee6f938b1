"""Finds the weights of the student, and fetches them unless the memory or the disk is too small."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download

from ratchet.errors import EnvironmentFault
from ratchet_learning.models.student import Student, lack_of_memory

DESCRIPTION = ("*.json", "*.jinja", "tokenizer.model", "merges.txt")  # All but the weights.
_ALL = (*DESCRIPTION, "*.safetensors")
_DISK = 1.2  # Times the weights' size: the GGUF, and Ollama's copy of it.
_USER_IS_OFFLINE = constants.HF_HUB_OFFLINE
# What a GGUF and a config.json each call the measures that tell one model from another.
_MEASURES = {
    "block_count": "num_hidden_layers",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
}


@dataclass(frozen=True)
class Weights:
    """A model whose description is in the folder, and whose tensors may not be yet."""

    name: str
    folder: Path
    size: int
    missing: int = 0  # Bytes.

    def require_room(self, output: Path, merged_too: bool) -> None:
        if lack := lack_of_memory(self.size):
            raise EnvironmentFault(lack)
        _require_disk(self.size * (_DISK + merged_too), output)
        if self.missing:
            _require_disk(self.missing + self.size * _DISK, self.folder)

    def fetched(self) -> Path:
        return Path(_download(self.name, _ALL)) if self.missing else self.folder


def shut_hub() -> None:
    """Left to themselves, TRL reports each training there, and bitsandbytes fetches code."""
    constants.HF_HUB_OFFLINE = constants.HF_HUB_DISABLE_TELEMETRY = True


def weights_of(student: Student) -> Weights:
    """The first that can be had and has the measures of Ollama's model."""
    causes = []
    for name in student.weights:
        try:
            weights = _described(name)
            _require_same(weights, student)
            return weights
        except EnvironmentFault as fault:
            causes.append(str(fault))
    raise EnvironmentFault(causes[-1])


def size_of(folder: Path) -> int:
    if size := sum(file.stat().st_size for file in folder.glob("*.safetensors")):
        return size
    raise EnvironmentFault(f"{folder} has no .safetensors file. Check learn_weights.")


def _described(name: str) -> Weights:
    if (folder := Path(name).expanduser()).is_dir():
        return Weights(name, folder, size_of(folder))
    try:
        files = _download(name, _ALL, dry_run=True)
        folder = Path(_download(name, DESCRIPTION))
    except Exception as error:
        return _cached(name, error)
    tensors = [file for file in files if file.filename.endswith(".safetensors")]
    if not tensors:
        raise EnvironmentFault(f"{name} has no .safetensors file. Set learn_weights.")
    missing = sum(file.file_size or 0 for file in tensors if file.will_download)
    return Weights(name, folder, sum(file.file_size or 0 for file in tensors), missing)


def _cached(name: str, error: Exception) -> Weights:
    try:
        folder = Path(_download(name, _ALL, local_files_only=True))
        return Weights(name, folder, size_of(folder))
    except Exception:
        raise EnvironmentFault(
            f'"{name}" is no folder, and cannot be had from huggingface.co '
            f"({type(error).__name__}). Set learn_weights, or HF_TOKEN if they are gated."
        ) from error


def _download(name: str, patterns: tuple[str, ...], **options: Any) -> Any:
    """The one way to the hub, as far as the user's own variables allow."""
    files: dict[str, Any] = {"allow_patterns": list(patterns), "ignore_patterns": "*/*"}
    was, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, _USER_IS_OFFLINE
    try:
        return snapshot_download(name, **files | options)
    finally:
        constants.HF_HUB_OFFLINE = was


def _require_same(weights: Weights, student: Student) -> None:
    try:
        config = json.loads((weights.folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise EnvironmentFault(f"Cannot read the config.json of {weights.name}: {error}") from None
    config, kind = config.get("text_config") or config, student.info.get("general.architecture")
    for key, name in _MEASURES.items():
        served, own = student.info.get(f"{kind}.{key}"), config.get(name)
        if isinstance(served, int) and isinstance(own, int) and served != own:
            raise EnvironmentFault(
                f"{weights.name} is not {student.model}: its {name} is {own}, and not {served}. "
                "Set learn_model and learn_weights to the same model."
            )


def _require_disk(needed: float, folder: Path) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise EnvironmentFault(
            f"it needs {needed / 1e9:.1f} GB in {folder}, and {free / 1e9:.1f} GB is free."
        )
