"""Expiring links to a run's artifacts. n8n serves them to whoever has one."""

import hmac
from dataclasses import dataclass
from urllib.parse import urlencode

from ratchet.contracts import Contract
from ratchet.settings.load import Settings
from ratchet_dispatch.tickets.ticket import Ticket

ARTIFACTS = ("diffs.patch", "report.json", "junit.xml", "coverage.json", "events.jsonl")


class Link(Contract):
    """A link's query."""

    ticket: str = ""
    file: str = ""
    expires: str = ""
    signature: str = ""


@dataclass(frozen=True)
class Links:
    """Signs links, and checks them."""

    settings: Settings
    key: str

    def expiry(self, ticket: Ticket) -> int:
        return int(ticket.finished_at) + self.settings.link_days * 86_400

    def to(self, ticket: Ticket, file: str) -> str:
        link = Link(ticket=ticket.id, file=file, expires=str(self.expiry(ticket)))
        query = urlencode(link.model_dump() | {"signature": self._signature(link)})
        base = self.settings.public_url or self.settings.n8n_url
        return f"{base}/webhook/ratchet-artifact?{query}"

    def is_signed(self, link: Link) -> bool:
        return hmac.compare_digest(self._signature(link).encode(), link.signature.encode())

    def _signature(self, link: Link) -> str:
        signed = link.model_dump_json(exclude={"signature"}).encode()
        return hmac.new(self.key.encode(), signed, "sha256").hexdigest()
