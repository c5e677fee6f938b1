"""What to train on and in which precision, and how long an example its memory takes."""

from dataclasses import dataclass
from typing import Any, Self

import psutil
import torch

from ratchet_learning.models.student import LIBRARY_BYTES

SHORTEST = 2048  # Tokens. Memory for fewer is of no use.
_LONGEST_ON_GPU, _LONGEST_ON_CPU = 32_768, 8192  # On a CPU it is time that runs out.


@dataclass(frozen=True)
class Hardware:
    """The device, as it is before the model is loaded."""

    is_gpu: bool
    has_bfloat16: bool
    in_four_bits: bool
    free: int  # Bytes.

    @classmethod
    def found(cls) -> Self:
        if torch.cuda.is_available():
            has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(True, has_bfloat16, True, torch.cuda.mem_get_info()[0])
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
        return cls(False, has_bfloat16, False, psutil.virtual_memory().available)

    @property
    def name(self) -> str:
        return ("GPU" if self.is_gpu else "CPU") + " in 4 bits" * self.in_four_bits

    @property
    def dtype(self) -> Any:
        return torch.bfloat16 if self.has_bfloat16 else torch.float32

    def needed(self, config: Any, size: int, tokens: int, recomputes: bool = True) -> float:
        """An estimate, in bytes. `size` is that of the weights in 16 bits.

        To recompute is to keep only each layer's input for the backward pass.
        """
        width, layers = self.dtype.itemsize, config.num_hidden_layers
        weights = size * width / 2
        if self.in_four_bits:  # The embeddings stay as they are.
            weights = size * 0.27 + 2 * config.vocab_size * config.hidden_size * width
        adapter = layers * 16 * (11 * config.hidden_size + 3 * config.intermediate_size) * 20
        layer = width * (20 * config.hidden_size + 6 * config.intermediate_size)
        token = layers * config.hidden_size * width + 2 * layer if recomputes else layers * layer
        return float(LIBRARY_BYTES + weights + adapter + tokens * token)

    def longest(self, config: Any, size: int) -> int:
        """In tokens."""
        most = _LONGEST_ON_GPU if self.is_gpu else _LONGEST_ON_CPU
        lengths = range(most, SHORTEST, -1024)
        fitting = next((n for n in lengths if self.needed(config, size, n) <= self.free), SHORTEST)
        return int(min(fitting, config.max_position_embeddings))
