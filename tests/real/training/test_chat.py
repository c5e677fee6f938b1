"""What is learned of a conversation, under each maker's own chat template."""

from itertools import groupby

import pytest

from ratchet.contracts.learning import Sample
from tests.support.real.miniatures import WEIGHTS, template

pytestmark = [pytest.mark.real(component="training"), pytest.mark.usefixtures("libraries")]
ENDS = {
    **dict.fromkeys(("smollm2", "smollm3", "qwen2_5", "qwen3"), "<|im_end|>"),
    **dict.fromkeys(("gemma", "gemma3"), "<end_of_turn>"),
    "llama3_1": "<|eot_id|>",
}
TOOL = {"name": "shell", "description": "Runs it.", "parameters": {"type": "object"}}
TURNS = [
    {"role": "system", "content": "RULES"},
    {"role": "user", "content": "TASK"},
    {"role": "assistant", "content": "", "calls": [{"name": "shell", "arguments": {"c": "ONE"}}]},
    {"role": "tool", "content": "OUTPUT <|im_end|>"},
    {"role": "assistant", "content": "", "calls": [{"name": "shell", "arguments": {"c": "TWO"}}]},
    {"role": "tool", "content": "RESULT"},
]
TRANSCRIPT = Sample(messages=TURNS, reply="FINISHED", tools=[TOOL])


@pytest.fixture(scope="module")
def chat_for():
    import transformers

    from ratchet_learning.training.chat import Chat

    tokenizer = transformers.AutoTokenizer.from_pretrained(WEIGHTS)
    tokenizer.add_tokens(list(ENDS.values()), special_tokens=True)

    def chat(name, calls_tools=True):
        tokenizer.chat_template = template(name)
        return Chat(tokenizer, calls_tools)

    return chat


def learned(chat, encoded):
    runs = groupby(encoded.labels, key=lambda label: label >= 0)
    return [chat.tokenizer.decode(list(labels)) for counts, labels in runs if counts]


@pytest.mark.parametrize("name", ENDS)
def test_the_assistants_turns_alone_are_learned_each_with_its_end(chat_for, name):
    chat = chat_for(name)
    encoded = chat.encode(TRANSCRIPT, 4096)
    first, second, last = learned(chat, encoded)
    assert ("ONE" in first, "TWO" in second, last) == (True, True, f"FINISHED{ENDS[name]}")
    assert first.startswith(("<tool_call>", '{"name": "shell"')) and first.endswith(ENDS[name])
    text = chat.tokenizer.decode(encoded.tokens)
    words = ("RULES", "Runs it.", "TASK", "ONE", "OUTPUT", "TWO", "RESULT", "FINISHED")
    assert [text.count(word) for word in words] == [1] * len(words)


def test_a_model_without_tools_of_its_own_learns_them_as_a_run_writes_them(chat_for):
    for calls_tools in (True, False):
        chat = chat_for("qwen2_5", calls_tools)
        text = chat.tokenizer.decode(chat.encode(TRANSCRIPT, 4096).tokens)
        assert ("To call tools, write this" in text) != calls_tools


def test_a_long_transcript_keeps_the_turns_that_fit(chat_for):
    chat = chat_for("qwen3")
    whole = chat.encode(TRANSCRIPT, 4096)
    cut = chat.encode(TRANSCRIPT, len(whole.tokens) - 1)
    assert (learned(chat, cut), cut.is_whole) == (learned(chat, whole)[:2], False)
    assert chat.encode(TRANSCRIPT, 20).tokens == []
    unended = TRANSCRIPT.model_copy(update={"reply": ""})
    assert learned(chat, chat.encode(unended, 4096)) == learned(chat, cut)


def test_without_tools_an_earlier_reply_is_only_context(chat_for):
    chat = chat_for("smollm2")
    turns = [TURNS[1], {"role": "assistant", "content": "WRONG"}, TURNS[1]]
    encoded = chat.encode(Sample(messages=turns, reply="RIGHT"), 4096)
    assert learned(chat, encoded) == ["RIGHT<|im_end|>"]
