"""Joins a port on loopback to a socket file, so that a sandbox with no network reaches a model.

As a program, inside the sandbox: bridge.py SOCKET COMMAND... It needs only the standard library.
"""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

Ends = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


def joined_to(connect: Callable[[], Awaitable[Ends]]) -> Handler:
    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        theirs, to_them = await connect()
        await asyncio.gather(_pour(reader, to_them), _pour(theirs, writer))

    return handle


async def _pour(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    writer.close()


async def _main(socket: str, *command: str) -> int:
    handler = joined_to(lambda: asyncio.open_unix_connection(socket))
    server = await asyncio.start_server(handler, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    process = await asyncio.create_subprocess_exec(
        *command, env=os.environ | {"OPENAI_API_BASE": url}
    )
    return await process.wait()


if __name__ == "__main__":
    sys.exit(asyncio.run(_main(*sys.argv[1:])))
