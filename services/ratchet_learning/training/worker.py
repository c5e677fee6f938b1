"""The training process: an order on standard input, and JSON lines on standard output."""

import json
import os
import signal
import sys
import threading
import traceback
from typing import Any

from ratchet.text import clip
from ratchet_learning.training import resources
from ratchet_learning.training.messages import Order


def main() -> None:
    order = Order.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_input, daemon=True).start()
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints goes to the log.
    # TRL refuses a process that sees several.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    resources.shut_hub()

    def say(**message: Any) -> None:
        print(json.dumps(message), file=channel, flush=True)

    def stage(text: str) -> None:
        say(stage=text)

    kind = "refusal"
    try:
        weights = resources.weights_of(order.student)
        weights.require_room(order.folder, merged_too=bool(order.converter))
        stage(f"Loading {weights.name}")
        from ratchet_learning.training.steps import Steps

        steps = Steps(order, weights, stage)
        steps.rehearse()
        kind = "fault"
        say(trained=steps.train().model_dump())
    except Exception as error:
        traceback.print_exc()
        say(**{kind: clip(" ".join(str(error).split()) or repr(error), 400)})
    os._exit(0)


def _end_with_input() -> None:
    while os.read(0, 1):
        pass
    os.killpg(os.getpid(), signal.SIGKILL)  # With the converter, if that is running.


if __name__ == "__main__":
    main()
