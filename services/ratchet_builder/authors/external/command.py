"""Claude Code and Codex: one command for each turn, which prints its events as JSON Lines."""

import json
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

from ratchet_builder.authors.external.session import SERVER, Allowance, Session

_TOKEN = "RATCHET_TOOLS_TOKEN"
_TOOL_SECONDS = 1800
_REFUSED = (401, 403)  # Claude Code would try these again for minutes.


class _Command(Session):
    async def events(self, arguments: list[str], text: str) -> AsyncGenerator[dict[str, Any]]:
        """The last is always {"type": "ended"}, with the end of standard error."""
        env = {_TOKEN: self.tools.token} if self.tools else {}
        async with self.started(*arguments, env=env) as process:
            process.stdin.write(text.encode(errors="replace"))
            process.stdin.close()
            async for line in process.stdout:
                event = None
                with suppress(ValueError):
                    event = json.loads(line)
                if isinstance(event, dict):
                    yield event
            yield {"type": "ended", "complaint": process.complaint()}


class Claude(_Command):
    """It may edit in its folder, and do whatever else the user's own settings allow."""

    async def say(self, text: str, allowance: Allowance) -> str:
        result, before, replies = dict[str, Any](), self.usage, dict[str, dict[str, int]]()
        async with aclosing(self.events(self._arguments(allowance), text)) as events:
            async for event in events:
                self.id, kind = event.get("session_id") or self.id, event.get("type")
                if kind == "assistant":
                    message, self.usage = event["message"], before
                    replies[message.get("id", "")] = message.get("usage") or {}
                    if sum(map(self._count, replies.values())) > allowance.tokens:
                        return ""
                    for block in message["content"]:
                        await self._show(block)
                elif kind == "result":
                    result, self.usage = event, before
                    self._count(event.get("usage") or {})
                    self.bill(event.get("total_cost_usd") or 0)
                elif event.get("error_status") in _REFUSED:
                    raise self.failure(f"Its provider says {event.get('error')}. Sign in to it.")
        if result.get("subtype") == "error_max_budget_usd":
            return ""
        if not result or result.get("is_error"):
            said = result.get("result") or " ".join(result.get("errors", ()))
            raise self.failure(said or event["complaint"])
        return str(result.get("result", ""))

    def _arguments(self, allowance: Allowance) -> list[str]:
        arguments = ["-p", "--output-format=stream-json", "--verbose"]
        arguments += ["--setting-sources=user", "--strict-mcp-config"]
        if not any("permission" in word for word in self.agent.command):
            arguments += ["--permission-mode=acceptEdits"]
        if self.tools:
            headers = {"Authorization": f"Bearer ${{{_TOKEN}}}"}
            server = {"type": "http", "url": self.tools.url, "headers": headers}
            arguments += [f"--mcp-config={json.dumps({'mcpServers': {SERVER: server}})}"]
            arguments += [f"--allowedTools=mcp__{SERVER}"]
        arguments += [f"--max-budget-usd={allowance.usd:f}"] * math.isfinite(allowance.usd)
        return arguments + [f"--resume={self.id}"] * bool(self.id)

    def _count(self, usage: dict[str, int]) -> int:
        cached, written = usage.get("cache_read_input_tokens") or 0, usage.get("output_tokens") or 0
        read = cached + sum(usage.get(f"{k}input_tokens") or 0 for k in ("", "cache_creation_"))
        self.count(read, written, cached, is_total=False)
        return read + written

    async def _show(self, block: dict[str, Any]) -> None:
        if block.get("type") == "tool_use":
            subject = next(iter((block.get("input") or {}).values()), "")
            await self.show(f"{block['name'].rpartition('__')[2]} {subject}")


class Codex(_Command):
    """Its own sandbox lets it write in its folder alone."""

    async def say(self, text: str, allowance: Allowance) -> str:
        words, cause, is_done = "", "", False
        async with aclosing(self.events(self._arguments(), text)) as events:
            async for event in events:
                self.id, kind = event.get("thread_id") or self.id, event.get("type")
                if kind == "item.completed" and event["item"].get("type") == "agent_message":
                    words = event["item"].get("text", "")
                elif kind == "item.completed":
                    await self._show(event["item"])
                elif kind == "turn.completed":
                    usage, is_done = event.get("usage") or {}, True
                    counts = (
                        usage.get(f"{k}_tokens", 0) for k in ("input", "output", "cached_input")
                    )
                    self.count(*counts, is_total=True)  # type: ignore[misc]
                elif kind == "turn.failed":
                    cause = event["error"].get("message", "")
        if not is_done:
            raise self.failure(cause or event["complaint"])
        return words

    def _arguments(self) -> list[str]:
        arguments = ["exec", "--json", "--sandbox=workspace-write", "--skip-git-repo-check"]
        if self.tools:
            server = {
                "url": self.tools.url,
                "bearer_token_env_var": _TOKEN,
                "default_tools_approval_mode": "approve",
                "required": True,
                "tool_timeout_sec": _TOOL_SECONDS,
            }
            # Not the name that `agent connect` gives, with whose keys these would be merged.
            arguments += (
                f"--config=mcp_servers.{SERVER}_run.{k}={json.dumps(v)}" for k, v in server.items()
            )
        return [*arguments, *["resume", self.id] * bool(self.id), "-"]

    async def _show(self, item: dict[str, Any]) -> None:
        paths = " ".join(change["path"] for change in item.get("changes", ()))
        tool = " ".join(map(str, [item.get("tool", ""), *(item.get("arguments") or {}).values()]))
        if what := (paths and f"edit {paths}") or item.get("command") or tool:
            await self.show(what)
