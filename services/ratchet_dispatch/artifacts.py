"""Where a signed link leads: to the archive if it has the file, and else to the run's builder."""

import logging
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request, Response

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_dispatch.messages.links import Link
from ratchet_dispatch.outbound.calls import Call, Errand
from ratchet_dispatch.workflow.leases import Leases
from ratchet_workspace.artifacts.bucket import Bucket

log = logging.getLogger(__name__)
router = APIRouter(prefix="/v1")
Name = Annotated[str, Path(pattern=r"^\w[\w.-]*$", max_length=100)]


@router.post("/links")
async def resolve(link: Link, request: Request) -> Errand:
    """Check an artifact link, and say where to fetch the file."""
    leases: Leases = request.app.state.leases
    if not leases.links.is_signed(link):
        raise HTTPException(403, "This link is not valid.")
    async with leases.ledger.transaction():
        ticket = await leases.ledger.get(link.ticket)
    if ticket is None or request.app.state.clock() > int(link.expires):
        raise HTTPException(410, "This link has expired. The builder still has the run's files.")
    holder = ticket.builder
    if await _is_archived(Bucket.of(leases.settings), ticket.run_id or "", link.file):
        holder = leases.settings.dispatch_url or str(request.base_url).rstrip("/")
    url = f"{holder}/v1/runs/{ticket.run_id}/artifacts/{link.file}"
    return Errand(call=Call(to="service", url=url))


@router.get("/runs/{run_id}/artifacts/{name}", response_class=Response)
async def archived(run_id: Name, name: Name, request: Request) -> Response:
    """A run's file, from the archive."""
    bucket = Bucket.of(request.app.state.leases.settings)
    if bucket is None or (content := await off_loop(bucket.get, run_id, name)) is None:
        raise HTTPException(404, f'No archived run "{run_id}" has a file "{name}".')
    return Response(content, media_type="text/plain")


async def _is_archived(bucket: Bucket | None, run_id: str, name: str) -> bool:
    try:
        return bucket is not None and await off_loop(bucket.has, run_id, name)
    except EnvironmentFault as fault:
        log.warning("A link to run %s leads to its builder. %s", run_id, fault)
        return False
