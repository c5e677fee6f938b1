"""What the training process is told, and what it answers."""

from pathlib import Path

from ratchet.contracts import Contract
from ratchet.contracts.learning import Message, Sample

GGUF = "model.gguf"
PROBE_TOKENS = 24


class Order(Contract):
    """What to train, and on which examples."""

    folder: Path
    weights: str  # A name on Hugging Face, or a folder.
    samples: tuple[Sample, ...]
    epochs: int
    rate: float


class Probe(Contract):
    """How a reply begins with the adapter and without it."""

    messages: tuple[Message, ...]
    trained: str
    untrained: str


class Trained(Contract):
    """How a training went."""

    device: str
    examples: int
    first_loss: float
    last_loss: float
    probes: tuple[Probe, ...]
