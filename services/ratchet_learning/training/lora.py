"""Trains a LoRA with TRL: first on what was accepted, then to prefer it to what was rejected."""

import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets
import peft
import peft.helpers
import torch
import transformers
import trl
import trl.trainer.utils

from ratchet.contracts.learning import Message
from ratchet.errors import EnvironmentFault
from ratchet.storage import replace_file
from ratchet.text import counted
from ratchet_learning.training.chat import Chat
from ratchet_learning.training.hardware import Hardware
from ratchet_learning.training.messages import (
    CHECKPOINTS,
    PROBE_TOKENS,
    WHOLE,
    Lessons,
    Probe,
    Trained,
)
from ratchet_learning.training.resources import size_of

_RANK = 16
_PROBES = 3
_PREFERENCE_RATE = 0.1  # Of the supervised one.
_CHECKPOINT_SECONDS = 300

Say = Callable[[str], None]

# TRL skips the logits of a prompt's tokens only where this says yes, and has no setting for it.
trl.trainer.utils._use_triton = lambda _device: True


def train(
    weights: Path, chat: Chat, lessons: Lessons, hardware: Hardware, folder: Path, say: Say
) -> Trained:
    """Leaves the adapter in the folder, and goes on from any checkpoint that is there."""
    config = transformers.AutoConfig.from_pretrained(weights).get_text_config()
    size, work = size_of(weights), folder / CHECKPOINTS
    longest = _same_as_before(work / "longest", hardware.longest(config, size))
    encoded = [(sample, chat.encode(sample, longest)) for sample in lessons.samples]
    fitting = [(sample, one) for sample, one in encoded if one.tokens]
    if not fitting:
        raise EnvironmentFault(f"no example has a reply within its first {longest:,} tokens.")
    # Both replies of a pair are in memory at once.
    pairs = [(pair, chat.length(pair, longest)) for pair in lessons.pairs]
    pairs = [(pair, length) for pair, length in pairs if 0 < length <= longest // 2]
    pairs = pairs if len(pairs) >= lessons.fewest_pairs else []
    if lost := len(encoded) - len(fitting):
        say(f"Leaving out {counted(lost, 'example')} of over {longest:,} tokens")
    model = _load(weights, hardware)

    def options(stage: str, tokens: int) -> dict[str, Any]:
        is_tight = hardware.needed(config, size, tokens, recomputes=False) > hardware.free
        return _options(work / stage, hardware) | {"activation_checkpointing": is_tight}

    supervised = trl.SFTConfig(
        **options("supervised", max(len(one.tokens) for _, one in fitting)),
        num_train_epochs=lessons.epochs,
        learning_rate=lessons.rate,
        dataset_kwargs={"skip_prepare_dataset": True},
    )
    rows = [{"input_ids": one.tokens, "labels": one.labels} for _, one in fitting]
    losses = _fit(trl.SFTTrainer, model, supervised, rows, chat, _Watch("Training", say))
    if pairs:
        preferring = trl.DPOConfig(
            **options("preferences", 2 * max(length for _, length in pairs)),
            num_train_epochs=1,
            learning_rate=lessons.rate * _PREFERENCE_RATE,
            loss_type=["sigmoid", "sft"],  # Alone, DPO can make both replies less likely.
        )
        rows = [chat.preference(pair) for pair, _ in pairs]
        _fit(trl.DPOTrainer, model, preferring, rows, chat, _Watch("Training on pairs", say))
    model.save_pretrained(folder, selected_adapters=["default"])
    questions = sorted((chat.question(sample) for sample, _ in fitting), key=lambda q: len(q[1]))
    window = max(1, len(losses) // 5)
    return Trained(
        device=hardware.name,
        examples=len(fitting),
        shortened=sum(not one.is_whole for _, one in fitting),
        pairs=len(pairs),
        first_loss=fmean(losses[:window]),
        last_loss=fmean(losses[-window:]),
        probes=tuple(_probe(model, chat, *question) for question in questions[:_PROBES]),
    )


def _same_as_before(file: Path, longest: int) -> int:
    """A checkpoint counts examples, so the same ones must fit whatever memory is free now."""
    if not any(file.parent.glob(f"*/*/{WHOLE}")):
        file.parent.mkdir(exist_ok=True)
        replace_file(file, str(longest).encode())
    return int(file.read_text())


def _load(weights: Path, hardware: Hardware) -> Any:
    """PEFT keeps the adapter in float32, whatever the weights are in."""
    loading = {"dtype": hardware.dtype, "device_map": "cuda:0" if hardware.is_gpu else "cpu"}
    if hardware.in_four_bits:
        loading["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=hardware.dtype,
        )
    base = transformers.AutoModelForCausalLM.from_pretrained(weights, **loading)
    config = peft.LoraConfig(
        r=_RANK,
        lora_alpha=2 * _RANK,
        target_modules="all-linear",
        exclude_modules=".*vision_tower.*" if hasattr(base.config, "vision_config") else None,
        task_type="CAUSAL_LM",
    )
    torch.manual_seed(0)
    return peft.get_peft_model(base, config)


def _options(folder: Path, hardware: Hardware) -> dict[str, Any]:
    """One example a step, in the order given, so that nothing is padded."""
    return {
        "output_dir": str(folder),
        "per_device_train_batch_size": 1,
        "train_sampling_strategy": "sequential",
        "pad_to_multiple_of": None,
        "max_length": None,
        "use_cpu": not hardware.is_gpu,
        "bf16": hardware.has_bfloat16,
        "warmup_steps": 0.1,
        "weight_decay": 0.01,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "save_strategy": "no",
        "save_total_limit": 2,
        "disable_tqdm": True,
        "report_to": "none",
    }


class _Watch(transformers.TrainerCallback):  # type: ignore[misc]
    """Reports and keeps a checkpoint at each tenth of the way, and every few minutes."""

    def __init__(self, title: str, say: Say) -> None:
        self._title, self._say, self._saved_at = title, say, time.monotonic()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        resumed = f", going on from step {state.global_step}" if state.global_step else ""
        self._say(f"{self._title}: {state.max_steps} steps{resumed}")

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        is_late = time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS
        left = state.max_steps - state.global_step
        control.should_save = is_late or left % math.ceil(state.max_steps / 10) == 0

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        if not all(math.isfinite(logs.get(key, 0)) for key in ("loss", "grad_norm")):
            raise EnvironmentFault(f"it diverged at step {state.global_step}. Lower learn_rate.")

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        Path(args.output_dir, f"checkpoint-{state.global_step}", WHOLE).touch()
        self._saved_at, loss = time.monotonic(), state.log_history[-1]["loss"]
        self._say(f"{self._title}: step {state.global_step} of {state.max_steps}, loss {loss:.2f}")


def _fit(
    kind: Any, model: Any, config: Any, rows: list[dict[str, Any]], chat: Chat, watch: _Watch
) -> list[float]:
    """Gives each step's loss. From a stage's last checkpoint there is nothing left to do."""
    folder = Path(config.output_dir)
    for checkpoint in folder.glob("checkpoint-*"):
        if not (checkpoint / WHOLE).exists():
            shutil.rmtree(checkpoint)
    data = datasets.Dataset.from_list(rows)
    trainer = kind(
        model, args=config, train_dataset=data, processing_class=chat.tokenizer, callbacks=[watch]
    )
    # Under autocast, PEFT's copy of each input in float32 would only be cast back.
    with peft.helpers.disable_input_dtype_casting(model, active=config.bf16):
        trainer.train(resume_from_checkpoint=any(folder.glob("checkpoint-*")))
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def _probe(model: Any, chat: Chat, messages: tuple[Message, ...], tokens: list[int]) -> Probe:
    prompt = torch.tensor([tokens], device=model.device)
    greedy = {"do_sample": False, "repetition_penalty": 1.0, "max_new_tokens": PROBE_TOKENS}

    def reply() -> str:
        mask = torch.ones_like(prompt)
        said = model.eval().generate(prompt, attention_mask=mask, use_cache=True, **greedy)
        return str(chat.tokenizer.decode(said[0, len(tokens) :], skip_special_tokens=True))

    with model.disable_adapter():
        untrained = reply()
    return Probe(messages=messages, tokens=len(tokens), trained=reply(), untrained=untrained)
