"""The training process: an order on standard input, and JSON lines on standard output."""

import json
import os
import sys
import threading
import traceback
from typing import Any

from ratchet.text import clip
from ratchet_learning.training.messages import Order
from ratchet_learning.training.resources import weights_with_room


def main() -> None:
    order = Order.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_input, daemon=True).start()
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints goes to the log.

    def say(**message: Any) -> None:
        print(json.dumps(message), file=channel, flush=True)

    try:
        folder = weights_with_room(order.weights, order.folder)
        from ratchet_learning.training.lora import train

        say(trained=train(order, folder, lambda text: say(stage=text)).model_dump())
    except Exception as error:
        traceback.print_exc()
        say(fault=clip(" ".join(str(error).split()) or repr(error), 400))
    os._exit(0)


def _end_with_input() -> None:
    while os.read(0, 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    main()
