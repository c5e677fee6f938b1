"""A service on a real port, and a line to it that drops."""

import asyncio
import socket
from contextlib import asynccontextmanager, suppress

from ratchet.service.serving import serving


@asynccontextmanager
async def served(app, port=0):
    """Gives the port."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        async with serving(app, listener):
            yield listener.getsockname()[1]


@asynccontextmanager
async def dropping(port):
    """Gives a URL for the port. Every other request has its effect, and loses its answer."""
    requests = 0

    async def relay(reader, writer):
        answers, service = await asyncio.open_connection("127.0.0.1", port)

        async def forward():
            with suppress(OSError):
                while data := await reader.read(2**16):
                    service.write(data)
            service.close()

        nonlocal requests
        forwarding = asyncio.create_task(forward())
        while data := await answers.read(2**16):
            if data.startswith(b"HTTP/") and (requests := requests + 1) % 2:
                break
            writer.write(data)
        writer.transport.abort()
        await forwarding

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def until(ask):
    """The first answer that is true."""
    async with asyncio.timeout(120):
        while not (answer := await ask()):
            await asyncio.sleep(0.02)
    return answer
