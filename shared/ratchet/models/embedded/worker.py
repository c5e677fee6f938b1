"""The embedded model's own process: JSON lines in and out, and gone when its input closes."""

import json
import os
import queue
import sys
import threading
from typing import Any

from ratchet.concurrency import cores
from ratchet.errors import RatchetError
from ratchet.models.embedded.weights import fetch


def _send(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _read_until_closed(requests: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)  # The parent is gone, even if it was killed outright.


def _chunks(llama: Any, request: dict[str, Any]) -> Any:
    *asked, last = request["messages"]
    if last["role"] != "assistant":
        return llama.create_chat_completion(stream=True, **request)
    from llama_cpp.llama_chat_format import Jinja2ChatFormatter

    marks = (
        llama.detokenize([t], special=True).decode() for t in (llama.token_eos(), llama.token_bos())
    )
    opening = Jinja2ChatFormatter(llama.metadata["tokenizer.chat_template"], *marks)(messages=asked)
    tokens = llama.tokenize(
        (opening.prompt + last["content"]).encode(), add_bos=False, special=True
    )
    options = {name: value for name, value in request.items() if name != "messages"}
    return llama.create_completion(tokens, stream=True, stop=["\n"], **options)


def _answer(llama: Any, request: dict[str, Any]) -> None:
    cut_off, said = False, ""
    try:
        for chunk in _chunks(llama, request):
            choice = chunk["choices"][0]
            cut_off = choice["finish_reason"] == "length"
            if text := choice.get("text") or choice.get("delta", {}).get("content"):
                said += text
                _send(text=text)
    except ValueError as error:
        if "exceed context window" not in str(error):
            raise
        _send(overflow=str(error))
        return
    written = len(llama.tokenize(said.encode(), add_bos=False))
    _send(cut_off=cut_off, tokens=[max(llama.n_tokens - written, 0), written])


def main(model: str, context_tokens: int) -> None:
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_read_until_closed, args=(requests,), daemon=True).start()
    try:
        path = fetch(model, lambda text: _send(note=text))
        from llama_cpp import Llama

        threads = cores() if cores() <= 4 else cores() // 2  # Past 4, hyper-threads only contend.
        llama = Llama(
            str(path), n_ctx=context_tokens, n_threads=threads, n_gpu_layers=-1, verbose=False
        )
        _send(ready=path.stem)
        while True:
            _answer(llama, json.loads(requests.get()))
    except Exception as error:
        known = isinstance(error, RatchetError)
        _send(error=str(error) if known else f"The embedded model failed: {error!r}")
        os._exit(1)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
