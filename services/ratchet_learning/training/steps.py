"""What the training process does, once it has weights that the memory and the disk can take."""

import asyncio
import gc

import transformers

from ratchet.errors import EnvironmentFault
from ratchet.storage import replace_file
from ratchet_learning.training import export, lora, publish
from ratchet_learning.training.chat import Chat
from ratchet_learning.training.hardware import SHORTEST, Hardware
from ratchet_learning.training.manner import jinja_of
from ratchet_learning.training.messages import CHECKPOINTS, GGUF, Order, Trained
from ratchet_learning.training.resources import Weights

_LARGEST_UNASKED_ON_CPU = 9e9  # Bytes, which is a model of 4B. A larger one takes days.


class Steps:
    """One order, with the student's tokenizer."""

    def __init__(self, order: Order, weights: Weights, say: lora.Say) -> None:
        self._order, self._weights, self._say = order, weights, say
        self._result = order.folder / CHECKPOINTS / "trained.json"
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(weights.folder)
        if served := jinja_of(order.student.shown):
            self._tokenizer.chat_template = served
        self._chat = Chat(self._tokenizer, order.student.calls_tools)

    def rehearse(self) -> None:
        """Finds out all that it can before the download and the training."""
        order = self._order
        if not self._result.exists():
            self._require_device(Hardware.found())
        self._say("Trying the way to Ollama with a miniature")
        export.write_miniature(self._weights.folder, self._tokenizer, order)
        asyncio.run(publish.rehearse(order.rehearsal, order.folder / GGUF, order.student.shown))

    def train(self) -> Trained:
        order, weights = self._order, self._weights
        if weights.missing:
            self._say(f"Downloading {weights.name}, {weights.missing / 1e9:.1f} GB")
        folder = weights.fetched()
        if not self._result.exists():
            hardware = Hardware.found()
            done = lora.train(folder, self._chat, order.lessons, hardware, order.folder, self._say)
            replace_file(self._result, done.model_dump_json().encode())
            gc.collect()  # The trainers hold the model in cycles, and it is loaded again.
        self._say("Merging the adapter, and writing the GGUF")
        export.write_trained(folder, self._tokenizer, order)
        return Trained.model_validate_json(self._result.read_bytes())

    def _require_device(self, hardware: Hardware) -> None:
        student, size = self._order.student, self._weights.size
        if not (hardware.is_gpu or student.is_asked_for) and size > _LARGEST_UNASKED_ON_CPU:
            raise EnvironmentFault(
                "without a GPU it would take days. Name it in learn_model to train it even so."
            )
        config = transformers.AutoConfig.from_pretrained(self._weights.folder).get_text_config()
        if (needed := hardware.needed(config, size, SHORTEST)) > hardware.free:
            raise EnvironmentFault(
                f"it needs {needed / 1e9:.1f} GB of memory on the {hardware.name}, and "
                f"{hardware.free / 1e9:.1f} GB is free. Set learn_model to a smaller model."
            )
