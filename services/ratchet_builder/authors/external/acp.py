"""Any agent that speaks the Agent Client Protocol: one process for all its turns."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from ratchet_builder.authors.external.copy import is_hidden
from ratchet_builder.authors.external.session import SERVER, Allowance, Running, Session

_ON_FILES = ("read", "edit", "delete", "move", "search")


@dataclass
class Acp(Session):
    """Messages are read as plain JSON: agents send fields that are newer than the library's."""

    _line: tuple[Connection, Running] | None = None
    _words: list[str] = field(default_factory=list)  # Since its last tool call.
    _calls: dict[str, dict[str, Any]] = field(default_factory=dict)  # As each was announced.
    _most_usd: float = 0

    async def say(self, text: str, allowance: Allowance) -> str:
        self._words, self._most_usd = [], (self.usage.cost_usd or 0) + allowance.usd
        if not self._line:
            await self._open()
        prompt = [{"type": "text", "text": text}]
        ended = await self._ask("session/prompt", sessionId=self.id, prompt=prompt)
        if usage := ended.get("usage"):
            read, written, cached = (
                usage.get(f"{k}Tokens") or 0 for k in ("input", "output", "cachedRead")
            )
            self.count(read, written, cached, self.agent.counts_per_session)
        words = "".join(self._words)
        if "Error: " in words and not (usage or self._calls):  # Copilot only says so.
            raise self.failure(words[words.index("Error: ") :])
        return words

    async def _open(self) -> None:
        process = await self.closing.enter_async_context(self.started())
        connection = Connection(self._hear, process.stdin, process.stdout)
        self._line = await self.closing.enter_async_context(connection), process
        hello = await self._ask(
            "initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities={}
        )
        servers = []
        if self.tools and hello.get("agentCapabilities", {}).get("mcpCapabilities", {}).get("http"):
            headers = [{"name": "Authorization", "value": f"Bearer {self.tools.token}"}]
            servers = [{"type": "http", "name": SERVER, "url": self.tools.url, "headers": headers}]
        session = await self._ask("session/new", cwd=str(self.folder), mcpServers=servers)
        self.id = session["sessionId"]

    async def _ask(self, method: str, **params: Any) -> dict[str, Any]:
        assert self._line
        connection, process = self._line
        try:
            return dict(await connection.send_request(method, params))
        except RequestError as error:
            raise self.failure(str(error)) from None
        except ConnectionError:
            raise self.failure(process.complaint() or "It ended before it answered.") from None

    async def _hear(self, method: str, params: Any, is_notification: bool) -> Any:
        if method == "session/request_permission":
            wanted = "allow_once" if self._allows(params["toolCall"]) else "reject_once"
            chosen = [
                option["optionId"] for option in params["options"] if option["kind"] == wanted
            ]
            picked = {"outcome": "selected", "optionId": chosen[0]} if chosen else None
            return {"outcome": picked or {"outcome": "cancelled"}}
        if method == "session/update":
            await self._note(params["update"])
        elif not is_notification:
            raise RequestError.method_not_found(method)
        return None

    async def _note(self, update: dict[str, Any]) -> None:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            self._words.append(update["content"].get("text", ""))
        elif kind == "tool_call":
            self._words, self._calls[update["toolCallId"]] = [], update
            await self.show(update.get("title", ""))
        elif kind == "usage_update" and (cost := update.get("cost") or {}).get("currency") == "USD":
            self.bill(cost["amount"])
            if self._line and cost["amount"] > self._most_usd:
                await self._line[0].send_notification("session/cancel", {"sessionId": self.id})

    def _allows(self, asked: dict[str, Any]) -> bool:
        """Nobody is there to ask, so only Ratchet's tools, and work on the copy's own files."""
        announced = self._calls.get(asked["toolCallId"], {})
        call = announced | {key: value for key, value in asked.items() if value}
        if call.get("kind") in _ON_FILES:
            places = [(self.folder / one["path"]).resolve() for one in call.get("locations") or ()]
            return bool(places) and all(map(self._is_open, places))
        ours = rf"(mcp_+)?{SERVER}[-_]+({'|'.join(self.tools.names)})(_|$)" if self.tools else "$^"
        labels = asked["toolCallId"], announced.get("title", "")
        return call.get("kind", "other") == "other" and any(re.match(ours, one) for one in labels)

    def _is_open(self, place: Path) -> bool:
        folder = self.folder.resolve()
        is_inside = place.is_relative_to(folder) and not place.is_relative_to(folder / ".git")
        return is_inside and not is_hidden(place.relative_to(folder).as_posix())
