"""What the training process is told, and what it answers."""

from pathlib import Path

from ratchet.contracts import Contract
from ratchet.contracts.learning import Message, Pair, Sample
from ratchet_learning.models.student import Student

GGUF = "model.gguf"
CHECKPOINTS = "checkpoints"  # The folder of all that is kept only until Ollama has the model.
WHOLE = "whole"  # An empty file that a checkpoint gets last.
PROBE_TOKENS = 24


class Lessons(Contract):
    """What a model is to learn, and how hard."""

    samples: tuple[Sample, ...]
    pairs: tuple[Pair, ...]
    fewest_pairs: int
    epochs: int
    rate: float


class Order(Contract):
    """What to train, on what, and where."""

    folder: Path
    student: Student
    lessons: Lessons
    rehearsal: str  # The name in Ollama of the miniature that goes first.
    converter: Path | None  # llama.cpp's.


class Probe(Contract):
    """How a reply begins with the adapter and without it."""

    messages: tuple[Message, ...]
    tokens: int  # Of the prompt.
    trained: str
    untrained: str


class Trained(Contract):
    """How a training went."""

    device: str
    examples: int
    shortened: int  # Transcripts whose later turns did not fit.
    pairs: int
    first_loss: float
    last_loss: float
    probes: tuple[Probe, ...]
