"""A test that is refused at a database's usual port shows which server it needs."""

import re
from collections.abc import Iterator, Sequence

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.services.kinds.registry import KINDS


def with_servers(environment: Environment, failures: Sequence[Result]) -> Iterator[Package]:
    running = [server.name for server in environment.services]
    ports = {
        port
        for result in failures
        for port in re.findall(r"(?:[:,] ?|port )(\d{4,5})\b", result.message)
    }
    if sought := [k.name for k in KINDS.values() if str(k.port) in ports and k.name not in running]:
        yield Package.model_validate({"services": [*running, *sought]})
