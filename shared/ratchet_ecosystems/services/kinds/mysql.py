"""MySQL, or MariaDB."""

import shlex
from collections.abc import Iterator

from ratchet_ecosystems.services.kinds.kind import (
    Kind,
    Need,
    folder_for,
    in_own_folder,
    seeded,
    serving,
)

_OPTIONS = (
    '--no-defaults --datadir="$DATA" --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0'
    " --innodb-use-native-aio=0 --performance-schema=0"
    " --loose-innodb-log-file-size=16M --loose-innodb-redo-log-capacity=16M"
)
_SERVING = (
    '--socket="$PWD/socket" --pid-file="$PWD/pid" --init-file="$PWD/init.sql" --skip-log-bin'
    " --skip-name-resolve --loose-mysqlx=0 --secure-file-priv= --character-set-server=utf8mb4"
)
_CREATE = f"""if "$server" --version | grep -qi mariadb
then "$(command -v mariadb-install-db || command -v mysql_install_db)" {_OPTIONS} --skip-test-db
else "$server" {_OPTIONS} --initialize-insecure
fi >log 2>&1 || {{ grep -i error log || cat log; exit 1; }}"""


def _start(need: Need) -> str:
    statements = shlex.quote("\n".join(_statements(need)))
    return "\n".join(
        [
            in_own_folder(need),
            "server=$(command -v mariadbd || command -v mysqld)",
            seeded(_CREATE),
            f"printf '%s\\n' {statements} >init.sql",
            serving(f'"$server" {_OPTIONS} {_SERVING} --port={need.port}', "ready for connections"),
        ]
    )


def _statements(need: Need) -> Iterator[str]:
    # The first word on each user's password holds.
    passwords = {"root": ""} | {one.user or "root": one.password for one in reversed(need.accounts)}
    yield "DROP USER IF EXISTS root@localhost, root@'127.0.0.1', root@'::1';"
    for user, password in passwords.items():
        yield f"CREATE USER {_text(user)}@'%' IDENTIFIED BY {_text(password)};"
        yield f"GRANT ALL ON *.* TO {_text(user)}@'%' WITH GRANT OPTION;"
    for database in need.databases:
        yield f"CREATE DATABASE IF NOT EXISTS `{database.replace('`', '``')}`;"


def _text(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


MYSQL = Kind(
    name="mysql",
    title="MySQL",
    port=3306,
    names=r"mysql2?|mariadb|percona",
    clients=r".*(mysql|mariadb).*|asyncmy",
    programs=("mariadbd", "mysqld"),
    package="`sudo apt install mariadb-server`",
    image="mysql:8.4",
    start=_start,
    # To its C client, `localhost` means the socket.
    variables=lambda need: {"MYSQL_UNIX_PORT": f"{folder_for(need)}/socket"},
)
