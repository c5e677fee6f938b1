"""Where on Hugging Face the weights of one of Ollama's models may be."""

import math
import re
from typing import Any

# Ollama's library: each name's repository, and its sizes as they are written there.
_LIBRARY = {
    "llama3": ("meta-llama/Meta-Llama-3-{}-Instruct", "8B 70B"),
    "llama3.1": ("meta-llama/Llama-3.1-{}-Instruct", "8B 70B"),
    "llama3.2": ("meta-llama/Llama-3.2-{}-Instruct", "1B 3B"),
    "qwen2": ("Qwen/Qwen2-{}-Instruct", "0.5B 1.5B 7B 72B"),
    "qwen2.5": ("Qwen/Qwen2.5-{}-Instruct", "0.5B 1.5B 3B 7B 14B 32B 72B"),
    "qwen2.5-coder": ("Qwen/Qwen2.5-Coder-{}-Instruct", "0.5B 1.5B 3B 7B 14B 32B"),
    "qwen3": ("Qwen/Qwen3-{}", "0.6B 1.7B 4B 8B 14B 32B"),
    "gemma2": ("google/gemma-2-{}-it", "2b 9b 27b"),
    "gemma3": ("google/gemma-3-{}-it", "270m 1b 4b 12b 27b"),
    "smollm": ("HuggingFaceTB/SmolLM-{}-Instruct", "135M 360M 1.7B"),
    "smollm2": ("HuggingFaceTB/SmolLM2-{}-Instruct", "135M 360M 1.7B"),
    "smollm3": ("HuggingFaceTB/SmolLM3-{}", "3B"),
}
_OWNERS = {"llama": "meta-llama", "qwen": "Qwen", "gemma": "google", "smollm": "HuggingFaceTB"}
_OTHER_WEIGHTS = re.compile(r"base|text|pt|qat|thinking|2507")  # In a tag.
_REPOSITORY = re.compile(r"(?:https://)?(?:huggingface|hf)\.co/([\w.-]+/[\w.-]+)")


def of(name: str, shown: dict[str, Any]) -> tuple[str, ...]:
    """Guesses, the likeliest first. Each is checked against the model before it is used."""
    info = shown.get("model_info") or {}
    # A model that was created from another only to change its prompt has that one's weights.
    names = name, (shown.get("details") or {}).get("parent_model") or ""
    guesses = (
        *(_repository(info.get(f"general.{key}")) for key in ("repo_url", "source.repo_url")),
        *map(_repository, names),
        _by_metadata(info),
        *(_in_library(one, info) for one in names),
    )
    return tuple(dict.fromkeys(filter(None, guesses)))


def _repository(address: object) -> str:
    """Makers publish GGUFs beside the weights, under the same name with a suffix."""
    found = _REPOSITORY.match(str(address))
    return re.sub(r"(?i)-gguf$", "", found[1]) if found else ""


def _by_metadata(info: dict[str, Any]) -> str:
    """llama.cpp takes a repository's name apart. Its `base_model` is only the one before."""
    parts = [
        info.get(f"general.{key}") for key in ("basename", "size_label", "finetune", "version")
    ]
    if not (parts[0] and parts[1]):
        return ""
    name = "-".join(str(part) for part in parts if part).replace(" ", "-")
    parent = _repository(info.get("general.base_model.0.repo_url"))
    if parent.partition("/")[2].lower() == name.lower():  # It was only quantised.
        return parent
    family = name.lower().removeprefix("meta-")
    owner = next((owner for start, owner in _OWNERS.items() if family.startswith(start)), "")
    return f"{owner}/{name}" if owner and re.fullmatch(r"[\w.-]+", name) else ""


def _in_library(name: str, info: dict[str, Any]) -> str:
    family, _, tag = name.lower().partition(":")
    count = info.get("general.parameter_count")
    is_plain = not (_OTHER_WEIGHTS.search(tag) or info.get("general.version"))
    if not (family in _LIBRARY and count and is_plain):
        return ""
    pattern, sizes = _LIBRARY[family]

    def distance(size: str) -> float:
        return abs(math.log(float(size[:-1]) * (1e6 if size[-1] in "mM" else 1e9) / count))

    return pattern.format(min(sizes.split(), key=distance))
