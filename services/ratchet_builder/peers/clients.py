"""The services that a run calls. None of them calls back."""

from dataclasses import dataclass

import httpx


@dataclass(frozen=True)
class Peers:
    """A client for each. A run goes on without the docs cache or learning."""

    judge: httpx.AsyncClient
    docs: httpx.AsyncClient | None = None
    learning: httpx.AsyncClient | None = None
    security: httpx.AsyncClient | None = None  # Without it, an author can install nothing.
