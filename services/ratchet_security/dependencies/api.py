"""Asks a public API for JSON. Having no answer is never mistaken for an empty one."""

import time
from typing import Any

import httpx

from ratchet.tls import certificates

_TRIES = 3
_PASSING = (429, 500, 502, 503, 504)
_LONGEST_PAUSE = 10


class NoAnswer(Exception):
    """Its text says why, for `notChecked`."""


class Api:
    """A client for one JSON API."""

    def __init__(self, url: str) -> None:
        is_local = httpx.URL(url).host in ("127.0.0.1", "::1", "localhost")  # No proxy for these.
        timeout = httpx.Timeout(30, connect=5)
        self.url = url
        trusted = certificates(trust_env=not is_local)
        self._http = httpx.Client(
            base_url=url, timeout=timeout, trust_env=not is_local, verify=trusted
        )
        self._failure: str | None = None

    def close(self) -> None:
        self._http.close()

    def ask(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any] | None:
        """None for 404. After one failure nothing more is sent, or each would wait as long."""
        if self._failure is None:
            try:
                return self._ask(path, body)
            except httpx.HTTPStatusError as error:
                self._failure = f"{self.url} answered {error.response.status_code}"
            except httpx.HTTPError as error:
                self._failure = f"{self.url} did not answer: {type(error).__name__}"
            except (ValueError, TypeError):
                self._failure = f"{self.url} did not answer with a JSON object"
        raise NoAnswer(self._failure)

    def _ask(self, path: str, body: dict[str, Any] | None) -> dict[str, Any] | None:
        for tries in range(1, _TRIES + 1):
            response = self._http.request("GET" if body is None else "POST", path, json=body)
            asked = response.headers.get("retry-after", "")
            pause = int(asked) if asked.isdecimal() else tries
            if response.status_code not in _PASSING or tries == _TRIES or pause > _LONGEST_PAUSE:
                break
            time.sleep(pause)
        if response.status_code == httpx.codes.NOT_FOUND:
            return None
        return {**response.raise_for_status().json()}
