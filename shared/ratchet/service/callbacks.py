"""Tells the configured n8n, and no one else, that a job has ended."""

import logging
from dataclasses import dataclass
from typing import Any

import httpx
from tenacity import AsyncRetrying, retry_if_exception_type, wait_random_exponential

from ratchet.errors import InputError
from ratchet.service.client import direct

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Callbacks:
    """Checks callback addresses, and posts finished jobs to them."""

    n8n_url: str
    token: str

    def check(self, url: str) -> None:
        try:
            given, allowed = httpx.URL(url), httpx.URL(self.n8n_url)
        except httpx.InvalidURL as error:
            raise InputError(f"callbackUrl is not a URL: {error}") from None
        if (given.scheme, given.netloc) != (allowed.scheme, allowed.netloc):
            raise InputError(f"callbackUrl must be at the configured n8n_url, {self.n8n_url}.")

    async def deliver(self, url: str, job: dict[str, Any]) -> None:
        """Post the job until it is taken."""
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(httpx.HTTPError),
            wait=wait_random_exponential(min=1, max=300),
            before_sleep=lambda _: log.warning("n8n has not taken job %s; retrying.", job["id"]),
        )
        async with direct(self.token, timeout=60) as client:
            async for attempt in retrying:
                with attempt:
                    response = await client.post(url, json=job)
                    # n8n answers 200 while it starts up, and when a workflow fails early.
                    if response.raise_for_status().status_code != httpx.codes.NO_CONTENT:
                        raise httpx.HTTPError("the receiver did not answer 204")
