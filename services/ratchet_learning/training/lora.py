"""Trains a LoRA with PEFT, keeps the adapter, and writes the merged model as a GGUF."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import peft
import torch
import transformers

from ratchet.contracts.learning import Message, Sample
from ratchet.errors import EnvironmentFault
from ratchet.models.embedded.conversion import Checkpoint
from ratchet_learning.training.messages import GGUF, PROBE_TOKENS, Order, Probe, Trained

_RANK = 16
_LONGEST_TOKENS = 2048
_PROBES = 3

Encoded = tuple[list[int], list[int]]
"""A prompt's tokens, and its reply's."""


def train(order: Order, folder: Path, say: Callable[[str], None]) -> Trained:
    checkpoint = Checkpoint(folder)  # It refuses what could not be converted afterwards.
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    encoded = {sample: _encode(tokenizer, sample) for sample in order.samples}
    fitting = {s: pair for s, pair in encoded.items() if sum(map(len, pair)) <= _LONGEST_TOKENS}
    if not fitting:
        raise EnvironmentFault(f"every example is longer than {_LONGEST_TOKENS:,} tokens.")
    torch.manual_seed(0)
    model = _load(folder)
    losses = _fit(model, list(fitting.values()), order, say)
    model.save_pretrained(order.folder)
    say("Merging the adapter, and writing the GGUF")
    shortest = sorted(fitting, key=lambda sample: len(fitting[sample][0]))[:_PROBES]
    probes = tuple(_probe(model, tokenizer, sample.messages) for sample in shortest)
    merged = model.to("cpu", torch.float32).merge_and_unload()
    tensors = ((name, value.detach().numpy()) for name, value in merged.named_parameters())
    checkpoint.write(order.folder / GGUF, tensors)
    window = max(1, len(losses) // 5)
    return Trained(
        device="GPU" if torch.cuda.is_available() else "CPU",
        examples=len(fitting),
        first_loss=fmean(losses[:window]),
        last_loss=fmean(losses[-window:]),
        probes=probes,
    )


def _load(folder: Path) -> Any:
    """In bfloat16 where the hardware has it. PEFT keeps the adapter in float32 either way."""
    has_gpu = torch.cuda.is_available()
    is_quick = torch.cuda.is_bf16_supported() if has_gpu else torch.cpu._is_avx512_bf16_supported()
    dtype = torch.bfloat16 if is_quick else torch.float32
    base = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    config = peft.LoraConfig(
        r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    return peft.get_peft_model(base, config).to("cuda" if has_gpu else "cpu")


def _fit(
    model: Any, examples: Sequence[Encoded], order: Order, say: Callable[[str], None]
) -> list[float]:
    """One example a step, in the order given. Only the reply's tokens count in the loss."""
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser, steps = torch.optim.AdamW(weights, lr=order.rate), order.epochs * len(examples)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    losses: list[float] = []
    say(f"Training: {steps} steps")
    model.train()
    for prompt, reply in [*examples] * order.epochs:
        tokens = torch.tensor([prompt + reply[:-1]], device=model.device)
        logits = model(tokens, logits_to_keep=len(reply), use_cache=False).logits[0]
        wanted = torch.tensor(reply, device=model.device)
        loss = torch.nn.functional.cross_entropy(logits.float(), wanted)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0, error_if_nonfinite=True)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if len(losses) % max(1, steps // 10) == 0:
            say(f"Training: step {len(losses)} of {steps}, loss {losses[-1]:.2f}")
    model.eval()
    return losses


def _encode(tokenizer: Any, sample: Sample) -> Encoded:
    reply = tokenizer.encode(sample.reply, add_special_tokens=False)
    return _prompt(tokenizer, sample.messages), [*reply, tokenizer.eos_token_id]


def _prompt(tokenizer: Any, messages: Sequence[Message]) -> list[int]:
    chat = [message.model_dump() for message in messages]
    text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    return list(tokenizer.encode(text, add_special_tokens=False))


def _probe(model: Any, tokenizer: Any, messages: tuple[Message, ...]) -> Probe:
    prompt = torch.tensor([_prompt(tokenizer, messages)], device=model.device)

    def reply() -> str:
        greedy = {"do_sample": False, "repetition_penalty": 1.0, "max_new_tokens": PROBE_TOKENS}
        tokens = model.generate(input_ids=prompt, attention_mask=torch.ones_like(prompt), **greedy)
        return str(tokenizer.decode(tokens[0, prompt.shape[1] :], skip_special_tokens=True))

    with model.disable_adapter():
        untrained = reply()
    return Probe(messages=messages, trained=reply(), untrained=untrained)
