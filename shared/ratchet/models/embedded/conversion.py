"""Writes a Llama, SmolLM, Qwen or Gemma checkpoint as a Q8_0 GGUF."""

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
from ratchet.models.embedded import vocabulary

Tensor = NDArray[np.float32]
_Q8 = gguf.GGMLQuantizationType.Q8_0
_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "gemma2": gguf.MODEL_ARCH.GEMMA2,
    "gemma3_text": gguf.MODEL_ARCH.GEMMA3,
}
_FOR_IMAGES = re.compile(r"vision_tower|multi_modal_projector")


class Unconvertible(EnvironmentFault):
    """A checkpoint of a kind that is not known here."""

    def __init__(self, folder: Path, cause: str) -> None:
        super().__init__(f"Cannot convert {folder}: {cause}")
        self.cause = cause


class Checkpoint:
    """A folder as transformers saves it. One that cannot be converted is refused at once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._config, self._tokenizer = self._read("config.json"), self._read("tokenizer.json")
        self._kind = self._config.get("model_type")
        rope = self._config.get("rope_parameters") or self._config.get("rope_scaling") or {}
        rope = rope.get("full_attention", rope)  # Gemma 3's other layers have a fixed one.
        self._rope = {"rope_theta": self._config.get("rope_theta", 10_000), **rope}
        self._scaling = rope.get("rope_type") or rope.get("type") or "default"
        if self._kind not in _ARCHITECTURES:
            known = "Llama 3, SmolLM, Qwen 2 and 3, and Gemma 2 and 3"
            raise Unconvertible(folder, f"it is a {self._kind}, and only {known} are known.")
        if self._scaling not in ("default", "linear", "llama3"):
            raise Unconvertible(folder, f"its {self._scaling} scaling of positions is not known.")
        self._is_gemma = self._kind.startswith("gemma")
        if not (self._is_gemma or vocabulary.splitter_of(self._tokenizer)):
            raise Unconvertible(folder, "its tokenizer is not known.")

    def write(self, target: Path, tensors: Iterable[tuple[str, Tensor]]) -> None:
        architecture = _ARCHITECTURES[self._kind]
        names = gguf.get_tensor_name_map(architecture, self._config["num_hidden_layers"])
        writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
        self._describe_model(writer)
        self._describe_tokenizer(writer)
        for name, tensor in tensors:
            if _FOR_IMAGES.search(name):
                continue
            plain = name.replace("language_model.", "")
            new_name = names.get_name(plain, try_suffixes=(".weight", ".bias"))
            if new_name is None:
                raise Unconvertible(self._folder, f"its tensor {name} is not known.")
            tensor = self._rearranged(name, tensor)
            if tensor.ndim == 1:
                writer.add_tensor(new_name, tensor)
            else:
                writer.add_tensor(new_name, gguf.quantize(tensor, _Q8), raw_dtype=_Q8)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()

    def _rearranged(self, name: str, tensor: Tensor) -> Tensor:
        heads = {"q_proj": "num_attention_heads", "k_proj": "num_key_value_heads"}
        if self._kind in ("llama", "smollm3") and (count := heads.get(name.split(".")[-2])):
            return _interleave_rotary_halves(tensor, self._config[count])
        if self._is_gemma and name.endswith("norm.weight"):
            return tensor + 1  # Gemma stores how far each scale is from one.
        return tensor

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
        if self._scaling == "linear":
            writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
            writer.add_rope_scaling_factor(self._rope["factor"])
        if self._is_gemma:
            writer.add_sliding_window(config["sliding_window"])
        if cap := config.get("attn_logit_softcapping"):
            writer.add_attn_logit_softcapping(cap)
        if cap := config.get("final_logit_softcapping"):
            writer.add_final_logit_softcapping(cap)

    def _describe_tokenizer(self, writer: gguf.GGUFWriter) -> None:
        config, settings = self._config, self._read("tokenizer_config.json")
        describe = vocabulary.add_pieces if self._is_gemma else vocabulary.add_merges
        tokens = describe(writer, self._tokenizer, config["vocab_size"])
        if (first := config.get("bos_token_id")) is not None:
            writer.add_bos_token_id(first)
        writer.add_eos_token_id(tokens.index(settings["eos_token"]))
        if "<end_of_turn>" in tokens:
            writer.add_eot_token_id(tokens.index("<end_of_turn>"))
        is_llama_3 = (
            self._kind == "llama" and vocabulary.splitter_of(self._tokenizer) == "llama-bpe"
        )
        writer.add_add_bos_token(self._is_gemma or is_llama_3)
        template = self._folder / "chat_template.jinja"
        writer.add_chat_template(
            for_others(settings.get("chat_template") or template.read_text("utf-8"))
        )


def for_others(template: str) -> str:
    """Without the tag that marks replies for training, which only transformers knows."""
    return re.sub(r"\{%-? *(end)?generation *-?%\}", "", template)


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
