"""Which models can be embedded, and getting their weights onto the disk."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ratchet.errors import EnvironmentFault, InputError
from ratchet.settings.load import agent_home


@dataclass(frozen=True)
class Source:
    """Where on Hugging Face a model's weights are."""

    repository: str
    file: str  # A GGUF, or a pattern for the safetensors to convert.
    gigabytes: float = 0  # In all, where there are several files.
    calls_tools: bool = False
    preamble: str = ""  # Goes before every system prompt.


# In order of merit: plain `embedded` takes the first that can be had.
CATALOGUE = {
    "qwen2.5-coder-1.5b": Source(
        "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF", "qwen2.5-coder-1.5b-instruct-q8_0.gguf"
    ),
    "smollm2-1.7b": Source("HuggingFaceTB/SmolLM2-1.7B-Instruct", "model.safetensors"),
    # Without its switches it thinks for minutes on a processor, and is told the date each time.
    "smollm3-3b": Source(
        "HuggingFaceTB/SmolLM3-3B", "model-*.safetensors", 6.2, True, "/no_think /system_override "
    ),
    "smollm2-135m": Source("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors"),
}
_DEFAULTS = ("qwen2.5-coder-1.5b", "smollm2-1.7b")


def choices(model: str) -> tuple[str, ...]:
    """The catalogue names, or the one GGUF path, that a model name stands for."""
    name = model.partition("/")[2]
    if not name:
        return _DEFAULTS
    if name in CATALOGUE or (name.endswith(".gguf") and Path(name).expanduser().is_file()):
        return (name,)
    raise InputError(
        f'Unknown model "{model}". After embedded/ comes {", ".join(CATALOGUE)} '
        "or the path of a .gguf file."
    )


def source_of(model: str) -> Source:
    """An empty one, for a model that is not named from the catalogue."""
    return CATALOGUE.get(model.partition("/")[2], Source("", ""))


def on_disk(model: str) -> Path | None:
    return next((path for path in map(_path, choices(model)) if path.is_file()), None)


def fetch(model: str, say: Callable[[str], None]) -> Path:
    """The model's GGUF file, downloaded if need be."""
    if path := on_disk(model):
        return path
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    for name in choices(model):
        source = CATALOGUE[name]
        try:
            asked = "config.json" if source.gigabytes else source.file
            size = get_hf_file_metadata(hf_hub_url(source.repository, asked)).size or 0
        except Exception as error:
            say(f"{source.repository} cannot be had from huggingface.co ({type(error).__name__}).")
            continue
        _download(source, source.gigabytes * 1e9 or size, _path(name), say)
        return _path(name)
    raise EnvironmentFault(
        "No embedded model could be downloaded. Check the network, or pass --models."
    )


def _path(name: str) -> Path:
    return (
        agent_home() / "models" / f"{name}.gguf" if name in CATALOGUE else Path(name).expanduser()
    )


def _download(source: Source, size: float, target: Path, say: Callable[[str], None]) -> None:
    from filelock import FileLock
    from huggingface_hub import snapshot_download

    from ratchet.models.embedded.conversion import convert

    staging = target.with_suffix(".download")  # Kept if interrupted, so that it resumes.
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if target.exists():
            return
        if shutil.disk_usage(target.parent).free < size * 1.6:
            raise EnvironmentFault(f"{target.parent} needs {size * 1.6 / 1e9:.1f} GB free.")
        say(f"Downloading {source.repository}, {size / 1e9:.1f} GB, to {target.parent}.")
        files = [source.file, "config.json", "tokenizer.json", "tokenizer_config.json", "*.jinja"]
        snapshot_download(source.repository, allow_patterns=files, local_dir=staging)
        weights = staging / source.file
        if weights.suffix != ".gguf":
            say("Converting it to 8 bits a weight.")
            weights = staging / "converted.gguf"
            convert(staging, weights)
        weights.replace(target)
        shutil.rmtree(staging)
