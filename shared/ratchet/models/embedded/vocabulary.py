"""Writes the tokens of a tokenizer.json into a GGUF, in one of llama.cpp's two forms."""

import re
from typing import Any

import gguf

# llama.cpp knows a way of splitting text by name. They differ in how they cut numbers.
_SPLITTERS = {"'Digits'": "smollm", "p{N}{1,3}": "llama-bpe", "p{N}|": "qwen2"}
_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"


def splitter_of(tokenizer: dict[str, Any]) -> str:
    splitting = repr(tokenizer.get("pre_tokenizer"))
    return next((name for sign, name in _SPLITTERS.items() if sign in splitting), "")


def add_merges(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], size: int) -> list[str]:
    """Byte-level BPE. Gives the tokens."""
    tokens, kinds = _entries(tokenizer, size)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter_of(tokenizer))
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(halves) for halves in _merges(tokenizer)])
    return tokens


def add_pieces(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], size: int) -> list[str]:
    """SentencePiece, in which the piece with the higher score is joined first. Gives the tokens."""
    tokens, kinds = _entries(tokenizer, size)
    ranks: dict[str, int] = {}
    for halves in _merges(tokenizer):
        ranks.setdefault("".join(halves), len(ranks))
    for number, token in enumerate(tokens):
        if _BYTE.fullmatch(token):
            kinds[number] = gguf.TokenType.BYTE
        elif _SPACE in token:  # Runs of spaces are listed as added, but come from joining.
            kinds[number] = gguf.TokenType.NORMAL
    writer.add_tokenizer_model("llama")
    writer.add_tokenizer_pre("default")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_scores([-float(ranks.get(token, len(ranks))) for token in tokens])
    writer.add_add_space_prefix(False)
    return tokens


def _entries(tokenizer: dict[str, Any], size: int) -> tuple[list[str], list[gguf.TokenType]]:
    kinds = gguf.TokenType
    known = {number: (token, kinds.NORMAL) for token, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = kinds.CONTROL if added["special"] else kinds.USER_DEFINED
        known[added["id"]] = added["content"], kind
    entries = [known.get(number, (f"[PAD{number}]", kinds.UNUSED)) for number in range(size)]
    return [token for token, _ in entries], [kind for _, kind in entries]


def _merges(tokenizer: dict[str, Any]) -> list[list[str]]:
    return [one.split(" ") if isinstance(one, str) else one for one in tokenizer["model"]["merges"]]
