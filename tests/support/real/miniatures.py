"""Models of each architecture with small random weights, saved as they are published."""

import shutil
import textwrap
from importlib.resources import files
from pathlib import Path

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = Path(textwrap.__file__).read_text()
_SIZES = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 32}
_HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1}
_GEMMA_TURN = ["<start_of_turn>", "<end_of_turn>"]


def template(name):
    """A maker's own chat template, of which TRL keeps copies."""
    return (files("trl") / "chat_templates" / f"{name}.jinja").read_text()


def miniature(folder, kind, **more):
    import torch
    import transformers

    folder.mkdir(exist_ok=True)
    tokens = _gemma_tokenizer(folder) if kind.startswith("gemma") else _smol_tokenizer(folder)
    fields = _SIZES | _HEADS | tokens | more
    if kind == "gemma3":  # The larger ones see too.
        eyes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
        eyes |= {"num_attention_heads": 1, "image_size": 32, "patch_size": 16}
        fields = {"text_config": fields, "vision_config": eyes, "mm_tokens_per_image": 4}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **fields)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    for name, weight in model.requires_grad_(False).named_parameters():
        weight.normal_("norm" in name and not kind.startswith("gemma"), 0.2)
    model.save_pretrained(folder)
    return model.eval()


def _smol_tokenizer(folder):
    from huggingface_hub import hf_hub_download

    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download(WEIGHTS, name), folder / name)
    return {"vocab_size": 49184, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}


def _gemma_tokenizer(folder):
    """Made as Gemma's was: by SentencePiece, and from that by transformers."""
    import sentencepiece
    import transformers
    from transformers.tokenization_utils_base import generate_merges

    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT.splitlines()),
        model_prefix=folder / "tokenizer",
        model_type="bpe",
        vocab_size=640,
        byte_fallback=True,
        minloglevel=2,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        pad_id=0,
        eos_id=1,
        bos_id=2,
        unk_id=3,
        eos_piece="<eos>",
        bos_piece="<bos>",
        user_defined_symbols=_GEMMA_TURN,
    )
    made = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
    vocabulary = {made.id_to_piece(number): number for number in range(640)}
    scores = {piece: made.get_score(number) for piece, number in vocabulary.items()}
    merges = generate_merges(vocabulary, scores)
    tokenizer = transformers.GemmaTokenizer(vocabulary, merges, mask_token="<pad>")
    tokenizer.add_tokens(_GEMMA_TURN, special_tokens=True)
    tokenizer.chat_template = template("gemma3")
    tokenizer.save_pretrained(folder)
    return {"vocab_size": 640, "query_pre_attn_scalar": 32, "sliding_window": 16}
