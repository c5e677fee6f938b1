"""A request for n8n to send, the reply that it got, and whether a failure will pass."""

import random
import re
from typing import Any, Literal

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.redaction import redact
from ratchet.text import clip

_TRIES = 4
_LONGEST_WAIT = 60  # n8n parks a longer wait, and can be a minute late to resume it.
_SECONDARY_PAUSE = 60  # What GitHub asks for when it names no time.
_SECONDARY_LIMIT = re.compile("secondary rate limit|abuse detection|submitted too quickly")
_NEVER_SENT = ("ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN")
_SLACK_PASSING = (
    "ratelimited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
)


class Call(Contract):
    """`to` picks the credential. The workflow "Ratchet: request" sends it."""

    to: Literal["forge", "slack", "service"]
    method: Literal["GET", "POST", "PATCH", "PUT", "DELETE"] = "GET"
    url: str
    body: dict[str, Any] | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    # "if_refused" is for a request that must not take effect twice.
    retry: Literal["always", "if_refused", "never"] = "always"


class Errand(Contract):
    """A request for n8n to send, if there is one."""

    call: Call | None = None


class Reply(Contract):
    """What n8n heard back from one call."""

    status: int = 0  # 0: there was no answer, and `error` says why.
    headers: dict[str, Any] = Field(default_factory=dict)
    body: Any = None
    error: str = ""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300 and self.field("ok") is not False  # Slack fails with 200.

    @property
    def is_passing(self) -> bool:
        if self.is_rate_limit:
            return True
        if self.status == 200:
            return self.field("error") in _SLACK_PASSING
        return self.status in (0, 408, 500, 502, 503, 504)

    @property
    def is_rate_limit(self) -> bool:
        """GitHub also says so with 403, and of its secondary limit sometimes only in words."""
        is_said = "retry-after" in self.headers or self._is_out_of_quota
        return self.status == 429 or (self.status == 403 and is_said) or self._is_secondary_limit

    @property
    def was_refused(self) -> bool:
        """Whether it is certain that the request had no effect."""
        return 400 <= self.status < 500 or any(code in self.error for code in _NEVER_SENT)

    @property
    def has_next_page(self) -> bool:
        return 'rel="next"' in str(self.headers.get("link"))

    @property
    def problem(self) -> str:
        said = self.field("message") or self.field("detail") or self.field("error") or ""
        text = f"HTTP {self.status} {said}" if self.status else f"no answer ({self.error})"
        return clip(redact(text.strip()), 300)

    def field(self, name: str) -> Any:
        return self.body.get(name) if isinstance(self.body, dict) else None

    def asked_pause(self, now: float) -> float:
        if (seconds := str(self.headers.get("retry-after"))).isdecimal():
            return int(seconds)
        reset = str(self.headers.get("x-ratelimit-reset"))
        if self._is_out_of_quota and reset.isdecimal():
            return max(0, int(reset) - now)
        return _SECONDARY_PAUSE if self._is_secondary_limit else 0

    @property
    def _is_secondary_limit(self) -> bool:
        said = f"{self.field('message')} {self.field('errors')}"
        return self.status in (403, 422, 429) and bool(_SECONDARY_LIMIT.search(said))

    @property
    def _is_out_of_quota(self) -> bool:
        return self.headers.get("x-ratelimit-remaining") == "0"


def jittered(seconds: float) -> float:
    return random.uniform(seconds / 2, seconds)


def pause_before_retry(call: Call, reply: Reply, tries: int, now: float) -> float | None:
    """Seconds for n8n to wait before it sends the call again. None: hand back the failure."""
    is_safe = call.retry == "always" or (call.retry == "if_refused" and reply.was_refused)
    if not (reply.is_passing and is_safe and tries < _TRIES):
        return None
    pause = reply.asked_pause(now) + jittered(2**tries)
    return round(pause, 1) if pause <= _LONGEST_WAIT else None
