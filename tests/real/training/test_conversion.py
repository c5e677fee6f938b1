"""Each architecture, with small random weights, since the layout is what can go wrong."""

import asyncio
import json

import httpx
import pytest

from ratchet.errors import EnvironmentFault
from ratchet.models import ollama
from ratchet.models.embedded.conversion import Checkpoint
from ratchet_learning.models.student import Student
from ratchet_learning.training import publish
from ratchet_learning.training.messages import GGUF, Lessons, Order
from tests.support.real import components
from tests.support.real.miniatures import TEXT, miniature, template

pytestmark = [pytest.mark.real(component="training"), pytest.mark.usefixtures("libraries")]
LLAMA_3 = {
    "rope_type": "llama3",
    "rope_theta": 500_000.0,
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
GEMMA_3 = {
    "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 1e6},
    "sliding_attention": {"rope_type": "default", "rope_theta": 1e4},
}
KINDS = {
    "llama": {"rope_parameters": LLAMA_3},
    "smollm3": {"num_hidden_layers": 4},  # Every fourth has no rotation.
    "qwen2": {"tie_word_embeddings": False},
    "qwen3": {"head_dim": 64},
    "gemma2": {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 3.0},
    "gemma3_text": {"num_hidden_layers": 6},  # Every sixth sees past the window.
    "gemma3": {"num_hidden_layers": 6, "rope_parameters": GEMMA_3},
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ollama")
    tensors = ((n, w.numpy()) for n, w in miniature(folder, "llama").named_parameters())
    Checkpoint(folder).write(folder / GGUF, tensors)
    with components.ollama(folder, "base", folder / GGUF, ["num_thread 1"]) as url:
        yield url


@pytest.fixture
def base(served, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", served)
    return asyncio.run(ollama.describe("base"))


def order_for(folder, converter=None):
    student = Student(model="ollama/base", weights=(), is_asked_for=True, converses=True, shown={})
    lessons = Lessons(samples=(), pairs=(), fewest_pairs=1, epochs=1, rate=1)
    return Order(folder=folder, student=student, lessons=lessons, rehearsal="", converter=converter)


@pytest.mark.parametrize("kind", KINDS)
def test_llama_cpp_computes_what_pytorch_does_and_ollama_loads_it(tmp_path, base, kind):
    import llama_cpp
    import numpy
    import peft
    import tokenizers
    import torch
    import transformers

    from ratchet_learning.training import export

    weights, gguf = tmp_path / "weights", tmp_path / GGUF
    adapter = peft.LoraConfig(target_modules=["q_proj", "down_proj"], init_lora_weights=False)
    model = peft.get_peft_model(miniature(weights, kind, **KINDS[kind]), adapter)
    model.requires_grad_(False).save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(weights)
    export.write_trained(weights, tokenizer, order_for(tmp_path))
    tokens, text = list(range(300, 360)), TEXT[:900] + "größer als 1234 ✓"
    loaded = llama_cpp.Llama(str(gguf), logits_all=True, n_ctx=64, n_threads_batch=1, verbose=False)
    loaded.eval(tokens)
    wanted = model(input_ids=torch.tensor([tokens])).logits[0].numpy()
    assert numpy.corrcoef(loaded.scores[:60].ravel(), wanted.ravel())[0, 1] > 0.99
    published = tokenizers.Tokenizer.from_file(str(weights / "tokenizer.json"))
    assert loaded.tokenize(text.encode(), False) == published.encode(text).ids
    asyncio.run(publish.rehearse("whole", gguf, base))
    export.write_miniature(weights, tokenizer, order_for(tmp_path))
    asyncio.run(publish.rehearse("miniature", gguf, base))
    assert asyncio.run(ollama.installed_models()) == ["base:latest"]


def test_a_jinja_template_that_ollama_shows_is_not_sent_back_to_it(tmp_path, base, served):
    """What is shown is changed as later versions of Ollama change it."""
    import transformers

    from ratchet_learning.training import export

    miniature(tmp_path, "llama")
    tokenizer, jinja = transformers.AutoTokenizer.from_pretrained(tmp_path), template("qwen3")
    export.write_miniature(tmp_path, tokenizer, order_for(tmp_path))
    refused = {"model": "refused", "from": "base", "template": jinja, "stream": False}
    assert "template error" in httpx.post(f"{served}/api/create", json=refused).text
    asyncio.run(publish.rehearse("taken", tmp_path / GGUF, base | {"template": jinja}))
    with pytest.raises(EnvironmentFault, match="could no longer call tools"):
        asyncio.run(publish.rehearse("less", tmp_path / GGUF, base | {"capabilities": ["tools"]}))


def test_an_unknown_architecture_is_left_to_the_converter_that_is_named(tmp_path):
    import transformers

    from ratchet_learning.training import export

    miniature(tmp_path, "granite")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    with pytest.raises(EnvironmentFault, match=r"it is a granite.* Set learn_converter"):
        export.write_miniature(tmp_path, tokenizer, order_for(tmp_path))
    script = tmp_path / "convert.py"
    script.write_text("import shutil, sys; shutil.copy(sys.argv[1] + '/config.json', sys.argv[-1])")
    export.write_miniature(tmp_path, tokenizer, order_for(tmp_path, script))
    assert json.loads((tmp_path / GGUF).read_text())["model_type"] == "granite"
    script.write_text("raise SystemExit('Model is not supported')")
    with pytest.raises(EnvironmentFault, match=r"convert\.py failed: Model is not supported"):
        export.write_miniature(tmp_path, tokenizer, order_for(tmp_path, script))
