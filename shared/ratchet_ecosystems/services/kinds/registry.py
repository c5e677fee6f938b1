"""The kinds of service."""

import re

from ratchet_ecosystems.services.kinds.kind import Kind
from ratchet_ecosystems.services.kinds.mongodb import MONGODB
from ratchet_ecosystems.services.kinds.mysql import MYSQL
from ratchet_ecosystems.services.kinds.postgres import POSTGRES
from ratchet_ecosystems.services.kinds.redis import REDIS

KINDS = {kind.name: kind for kind in (POSTGRES, REDIS, MYSQL, MONGODB)}


def kind_in(text: str) -> Kind | None:
    """The one that a word of the text names, as in `setup-postgres` or `postgresql+asyncpg`."""
    words = re.findall(r"[a-z\d]+", text.lower())
    return next((k for w in words for k in KINDS.values() if re.fullmatch(k.names, w)), None)
