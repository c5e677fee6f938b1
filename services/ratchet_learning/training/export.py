"""Writes a model as a GGUF: the trained one, or a miniature that stands in for it beforehand."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from ratchet.errors import EnvironmentFault
from ratchet.models.embedded.conversion import Checkpoint, Unconvertible, for_others
from ratchet.text import tail
from ratchet_learning.training.messages import CHECKPOINTS, GGUF, Order

_TOKENIZER = "tokenizer.json tokenizer.model added_tokens.json special_tokens_map.json".split()
# bfloat16 is too coarse: it would round much of the adapter's small changes away.
_PRECISION = torch.float16


def write_trained(weights: Path, tokenizer: Any, order: Order) -> None:
    """The adapter is merged into the original weights, also if it was trained on 4-bit ones."""
    base = transformers.AutoModelForCausalLM.from_pretrained(weights, dtype=_PRECISION)
    adapted = peft.PeftModel.from_pretrained(base, order.folder, torch_device="cpu")
    _write(adapted.merge_and_unload(), weights, tokenizer, order)


def write_miniature(weights: Path, tokenizer: Any, order: Order) -> None:
    """With the model's architecture, layers and tokenizer, but one head wide and random."""
    config = transformers.AutoConfig.from_pretrained(weights).get_text_config()
    head = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    config.update({"hidden_size": head, "intermediate_size": head})
    config.update({"num_attention_heads": 1, "num_key_value_heads": 1})
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=_PRECISION)
    _write(model, weights, tokenizer, order)


def _write(model: Any, weights: Path, tokenizer: Any, order: Order) -> None:
    scratch, target = order.folder / CHECKPOINTS / "merged", order.folder / GGUF
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        for name in _TOKENIZER:
            if (weights / name).exists():
                shutil.copyfile(weights / name, scratch / name)
        settings = json.loads((weights / "tokenizer_config.json").read_bytes())
        settings["chat_template"] = for_others(tokenizer.get_chat_template())
        (scratch / "tokenizer_config.json").write_text(json.dumps(settings))
        if order.converter:
            model.save_pretrained(scratch)
            _convert_with(order.converter, scratch, target)
        else:
            # In full, since the published file leaves out what transformers has defaults for.
            model.config.get_text_config().to_json_file(scratch / "config.json", use_diff=False)
            tensors = ((n, value.detach().float().numpy()) for n, value in model.named_parameters())
            Checkpoint(scratch).write(target, tensors)
    except Unconvertible as error:
        raise EnvironmentFault(
            f"{error.cause} Set learn_converter to llama.cpp's convert_hf_to_gguf.py."
        ) from None
    finally:
        shutil.rmtree(scratch)


def _convert_with(converter: Path, folder: Path, target: Path) -> None:
    """With this Python, which has PyTorch."""
    command = [
        sys.executable,
        str(converter),
        str(folder),
        "--outtype=q8_0",
        "--outfile",
        str(target),
    ]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    print(done.stderr, file=sys.stderr)
    if done.returncode:
        raise EnvironmentFault(
            f"{converter} failed: {tail(done.stderr, 1)} "
            'Set learn_converter to another, or to "own".'
        )
