"""Both stages of training, on a miniature."""

from dataclasses import replace

import pytest

from ratchet.contracts.learning import Pair, Sample
from ratchet_learning.training.messages import Lessons
from tests.support.experiences import sample
from tests.support.real.miniatures import miniature

pytestmark = [pytest.mark.real(component="training"), pytest.mark.usefixtures("libraries")]
SAMPLES = [Sample(**sample(f"Task {number}", "return model")) for number in range(3)]
PAIRS = [Pair(messages=s.messages, chosen="import json", rejected="import torch") for s in SAMPLES]
LESSONS = Lessons(samples=SAMPLES, pairs=PAIRS, fewest_pairs=3, epochs=2, rate=0.01)


@pytest.fixture
def train(tmp_path):
    import transformers
    from safetensors.torch import load_file

    from ratchet_learning.training import lora
    from ratchet_learning.training.chat import Chat
    from ratchet_learning.training.hardware import Hardware

    weights = tmp_path / "weights"
    miniature(weights, "gemma3")
    chat = Chat(transformers.AutoTokenizer.from_pretrained(weights), False)

    def run(name, say=print, lessons=LESSONS, **changes):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        done = lora.train(weights, chat, lessons, replace(Hardware.found(), **changes), folder, say)
        adapter = load_file(folder / "adapter_model.safetensors")
        return done, {name: value.tolist() for name, value in adapter.items()}

    return run


def test_a_training_that_is_stopped_in_each_stage_ends_with_the_same_adapter(train, tmp_path):
    said = []

    def stop_at(text):
        said.append(text)
        if text.startswith(("Training: step 4 ", "Training on pairs: step 1 ")):
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train("stopped", stop_at)
        (tmp_path / "stopped/checkpoints/supervised/checkpoint-99").mkdir()  # Half written.
    assert train("stopped", stop_at) == train("whole")
    assert "Training: 6 steps, going on from step 4" in said
    assert "Training on pairs: 3 steps, going on from step 1" in said


def test_pairs_widen_the_lead_of_the_accepted_reply_where_there_are_enough(train, tmp_path):
    import peft
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "weights")

    def lead(name):
        base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "weights")
        model, sums = peft.PeftModel.from_pretrained(base, tmp_path / name), []
        for reply in (PAIRS[0].chosen, PAIRS[0].rejected):
            turns = [PAIRS[0].messages[0].model_dump(), {"role": "assistant", "content": reply}]
            ids = torch.tensor([tokenizer.apply_chat_template(turns)["input_ids"]])
            sums.append(-model(input_ids=ids, labels=ids).loss.item() * (ids.shape[1] - 1))
        return sums[0] - sums[1]

    too_few = LESSONS.model_copy(update={"fewest_pairs": 4})
    assert (train("with")[0].pairs, train("without", lessons=too_few)[0].pairs) == (3, 0)
    assert lead("with") > lead("without")


def test_four_bits_and_little_memory_train_too(train):
    """As on a small GPU, but with the CPU backend of bitsandbytes."""
    done, adapter = train("small", in_four_bits=True, free=0)
    assert (done.device, done.pairs, done.last_loss < done.first_loss) == ("CPU in 4 bits", 3, True)
    assert adapter != train("usual")[1]
