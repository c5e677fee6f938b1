"""Writes a Llama, SmolLM3 or Qwen2 checkpoint as a Q8_0 GGUF."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from ratchet.errors import EnvironmentFault

Tensor = NDArray[np.float32]
_Q8 = gguf.GGMLQuantizationType.Q8_0
_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
# llama.cpp knows a way of splitting text by name. They differ in how they cut numbers.
_SPLITTERS = {"'Digits'": "smollm", "p{N}{1,3}": "llama-bpe", "p{N}|": "qwen2"}
_FOR_TRAINING = re.compile(r"\{%-? *(end)?generation *-?%\}")  # Only transformers knows this tag.


class Checkpoint:
    """A folder as transformers saves it. One that cannot be converted is refused at once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._config, self._tokenizer = self._read("config.json"), self._read("tokenizer.json")
        self._kind = self._config.get("model_type")
        rope = self._config.get("rope_parameters") or self._config.get("rope_scaling") or {}
        self._rope = {"rope_theta": self._config.get("rope_theta", 10_000), **rope}
        self._scaling = rope.get("rope_type") or rope.get("type") or "default"
        splitting = repr(self._tokenizer.get("pre_tokenizer"))
        self._splitter = next((n for sign, n in _SPLITTERS.items() if sign in splitting), None)
        is_known = self._kind in _ARCHITECTURES and self._scaling in ("default", "llama3")
        if not (is_known and self._splitter):
            raise EnvironmentFault(
                f"Cannot convert {folder}: only SmolLM, Llama 3 and Qwen2 models are known."
            )

    def write(self, target: Path, tensors: Iterable[tuple[str, Tensor]]) -> None:
        config = self._config
        heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
        names = gguf.get_tensor_name_map(_ARCHITECTURES[self._kind], config["num_hidden_layers"])
        writer = gguf.GGUFWriter(target, self._kind)
        self._describe_model(writer)
        self._describe_tokenizer(writer)
        for name, tensor in tensors:
            if self._kind != "qwen2" and (count := heads.get(name.split(".")[-2])):
                tensor = _interleave_rotary_halves(tensor, count)
            new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if new_name is None:
                raise EnvironmentFault(f"Cannot convert {self._folder}: unknown tensor {name}.")
            if tensor.ndim == 1:
                writer.add_tensor(new_name, tensor)
            else:
                writer.add_tensor(new_name, gguf.quantize(tensor, _Q8), raw_dtype=_Q8)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self._folder / name).read_bytes())
        except (OSError, ValueError) as error:
            raise EnvironmentFault(f"Cannot read {name} in {self._folder}: {error}") from None

    def _describe_model(self, writer: gguf.GGUFWriter) -> None:
        config = self._config
        head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_vocab_size(config["vocab_size"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        writer.add_head_count_kv(config["num_key_value_heads"])
        writer.add_key_length(head)
        writer.add_value_length(head)
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_rope_freq_base(self._rope["rope_theta"])
        writer.add_rope_dimension_count(head)
        if self._scaling == "llama3":
            writer.add_tensor("rope_freqs.weight", _slowdowns(self._rope, head))

    def _describe_tokenizer(self, writer: gguf.GGUFWriter) -> None:
        model, kinds, config = self._tokenizer["model"], gguf.TokenType, self._config
        known = {number: (token, kinds.NORMAL) for token, number in model["vocab"].items()}
        for added in self._tokenizer["added_tokens"]:
            kind = kinds.CONTROL if added["special"] else kinds.USER_DEFINED
            known[added["id"]] = added["content"], kind
        entries = [known.get(n, (f"[PAD{n}]", kinds.UNUSED)) for n in range(config["vocab_size"])]
        tokens, settings = [token for token, _ in entries], self._read("tokenizer_config.json")
        template = self._folder / "chat_template.jinja"
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self._splitter or "")
        writer.add_token_list(tokens)
        writer.add_token_types([kind for _, kind in entries])
        writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in model["merges"]])
        if (first := config.get("bos_token_id")) is not None:
            writer.add_bos_token_id(first)
        writer.add_eos_token_id(tokens.index(settings["eos_token"]))
        writer.add_add_bos_token(self._splitter == "llama-bpe" and self._kind == "llama")
        chat = settings.get("chat_template") or template.read_text("utf-8")
        writer.add_chat_template(_FOR_TRAINING.sub("", chat))


def convert(folder: Path, target: Path) -> None:
    """From bfloat16 safetensors files, with no need of PyTorch."""
    files = sorted(folder.glob("model*.safetensors"))
    if not files:
        raise EnvironmentFault(f"Cannot convert {folder}: it has no model.safetensors.")
    Checkpoint(folder).write(target, (tensor for file in files for tensor in _tensors(file)))


def _tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Read safetensors directly: numpy has no bfloat16, which is the top half of a float32."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        data_start = file.tell()
        for name, entry in header.items():
            if entry["dtype"] != "BF16":
                raise EnvironmentFault(f"Cannot convert {path}: {name} is {entry['dtype']}.")
            start, end = entry["data_offsets"]
            file.seek(data_start + start)
            halves = np.frombuffer(file.read(end - start), dtype="<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def _interleave_rotary_halves(rows: Tensor, heads: int) -> Tensor:
    """transformers stores each head's rotary pairs as two halves; llama.cpp, side by side."""
    order = np.arange(len(rows)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()
    return rows[order]


def _slowdowns(rope: dict[str, Any], head: int) -> Tensor:
    """Llama 3 slows its long rotary waves by `factor`, spares the short, and blends between."""
    waves = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, head, 2) / head)
    turns = rope["original_max_position_embeddings"] / waves
    ends = rope["low_freq_factor"], rope["high_freq_factor"]
    return np.asarray(1 / np.interp(turns, ends, (1 / rope["factor"], 1)), np.float32)
