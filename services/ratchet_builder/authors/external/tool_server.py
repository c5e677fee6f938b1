"""Lends an outside agent Ratchet's sandbox over MCP, since its own copy has nothing installed."""

import asyncio
import json
import secrets
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from ratchet.concurrency import off_loop
from ratchet.models.messages import ToolCall
from ratchet.service.guard import Guard
from ratchet.service.serving import serving
from ratchet_builder.authors.external.copy import Copy
from ratchet_builder.authors.external.session import SERVER, Tools
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, ToolFailed
from ratchet_builder.tools.registry import Result, result_of, tool_in

_LONGEST_RESULT = 24_000


@asynccontextmanager
async def serve_tools(kinds: Sequence[type[Tool]], desk: Desk, copy: Copy) -> AsyncIterator[Tools]:
    """Commands run on a second copy, so that none can leave anything for the agent to run."""
    one_at_a_time, done, token = asyncio.Lock(), asyncio.Event(), secrets.token_urlsafe()

    async def listing(*_: Any) -> types.ListToolsResult:
        specs = (kind.spec() for kind in kinds)
        tools = [
            types.Tool(name=s.name, description=s.description, input_schema=dict(s.parameters))
            for s in specs
        ]
        return types.ListToolsResult(tools=tools)

    async def call(_: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        asked = ToolCall(name=params.name, arguments=json.dumps(params.arguments or {}))
        async with one_at_a_time:
            result = await _use(asked, kinds, desk, copy)
        text = types.TextContent(text=result.text)
        return types.CallToolResult(content=[text], is_error=result.has_failed)

    server = Server(SERVER, on_list_tools=listing, on_call_tool=call)
    app = server.streamable_http_app(
        json_response=True, json_cancel_on_disconnect=True, stateless_http=True
    )
    app.add_middleware(Guard, token=token)

    async def serve() -> None:  # In one task from start to end, as the library needs.
        async with serving(app, listener):
            await done.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, task = (
            f"http://127.0.0.1:{listener.getsockname()[1]}/mcp",
            asyncio.create_task(serve()),
        )
        try:
            yield Tools(url, token, tuple(kind.name for kind in kinds))
        finally:
            done.set()
            await task


async def _use(call: ToolCall, kinds: Sequence[type[Tool]], desk: Desk, copy: Copy) -> Result:
    try:
        tool = tool_in(call, kinds)
    except ToolFailed as failure:
        return Result(str(failure), True)
    desk.state = await off_loop(copy.read)
    result = await result_of(tool, desk, _LONGEST_RESULT)
    await off_loop(copy.write, desk.state)
    return result
