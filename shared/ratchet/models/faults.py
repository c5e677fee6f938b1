"""What a provider's error means: wait, send less, ask otherwise, or give the model up."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ratchet.errors import InputError, RatchetError
from ratchet.models.backend import Overloaded, PassingFault, PromptTooLong, Unavailable
from ratchet.redaction import redact
from ratchet.text import clip

_OVERFLOW = re.compile(r"context (length|window|size)|prompt is too long|too many tokens", re.I)
_OVER_THE_RATE_ALONE = re.compile(r"request too large", re.I)  # No wait would let it through.
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|billing.hard.limit", re.I)
_BUSY = re.compile(r"overloaded|server busy|at capacity", re.I)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_UNREACHABLE = ("ConnectError", "ConnectTimeout", "ClientConnectorError", "ConnectionRefusedError")


def detail_of(error: Exception, most: int = 300) -> str:
    words = re.sub(r"litellm\.\w+: ", "", str(error) or type(error).__name__).split("Traceback")[0]
    return clip(" ".join(redact(words).split()), most)


def is_unreachable(error: Exception) -> bool:
    return any(type(cause).__name__ in _UNREACHABLE for cause in _causes(error))


def is_refusal(error: Exception) -> bool:
    names = (type(cause).__name__ for cause in _causes(error))
    return "ContentPolicyViolationError" in names or "content_policy_violation" in str(error)


def fault_of(error: Exception, name: str, is_ollama: bool) -> RatchetError:
    status, words, detail = getattr(error, "status_code", 500), str(error), detail_of(error)
    is_too_long = status == 413 or (status != 429 and _OVERFLOW.search(words))
    if is_too_long or _OVER_THE_RATE_ALONE.search(words):
        return PromptTooLong(f'The prompt does not fit "{name}": {detail}')
    if status == 404:
        return InputError(f'Unknown model "{name}": {detail}')
    if status in (401, 403):
        return Unavailable(f'The API key for "{name}" was refused: {detail}')
    if status == 402 or _NO_CREDIT.search(words):
        return Unavailable(f'The account for "{name}" has no credit: {detail}')
    statuses = {getattr(cause, "status_code", None) for cause in _causes(error)}
    if statuses & {429, 529} or status == 503 or _BUSY.search(words):
        return Overloaded(f'Model "{name}" is overloaded: {detail}', _retry_after(error))
    # A crash of Ollama's runner in mid-stream arrives as a 400.
    if status in (408, 409) or status >= 500 or is_ollama:
        return PassingFault(f'Model "{name}" failed: {detail}', _retry_after(error))
    return Unavailable(f'Model "{name}" refused the request: {detail}')


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _retry_after(error: Exception) -> float:
    for cause in _causes(error):
        headers = getattr(getattr(cause, "response", None), "headers", {})
        with suppress(KeyError, ValueError):
            return float(headers["retry-after"])
    delay = _RETRY_DELAY.search(str(error))
    return float(delay[1]) if delay else 0


def is_about_size_or_load(fault: RatchetError) -> bool:
    return isinstance(fault, PromptTooLong | Overloaded)
