"""Redis, or Valkey."""

import shlex

from ratchet_ecosystems.services.kinds.kind import Kind, Need, in_own_folder, serving


def _start(need: Need) -> str:
    options = ["--port", str(need.port), "--save", "", "--protected-mode", "no"]
    # The first word on each user's password holds.
    passwords = {one.user or "default": one.password for one in reversed(need.accounts)}
    if password := passwords.pop("default", ""):
        options += ["--requirepass", password]
    for user, password in passwords.items():
        options += ["--user", user, "on", f">{password}" if password else "nopass"]
        options += ["~*", "&*", "+@all"]
    server = f'"$(command -v redis-server || command -v valkey-server)" {shlex.join(options)}'
    return "\n".join([in_own_folder(need), serving(server, "ready to accept connections")])


REDIS = Kind(
    name="redis",
    title="Redis",
    port=6379,
    names=r"redis|valkey",
    clients=r".*(redis|valkey).*|bull|bullmq|bee-queue|rq|django-rq|arq|celery",
    programs=("redis-server", "valkey-server"),
    package="`sudo apt install redis-server`",
    image="redis:8",
    start=_start,
)
