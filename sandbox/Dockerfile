# The image in which the gates run. It holds toolchains only: a repository's own dependencies,
# linters and test runners come from the prepare step.
# Debian 13 with Node.js 24, its headers and npm. Debian's own Node.js 20 cannot run pnpm 11.
ARG BASE=node:24-trixie-slim
FROM ${BASE}

# The two client libraries are for database drivers that have no wheel: psycopg2 and mysqlclient.
ARG TOOLCHAINS="build-essential pkg-config python3-dev libpq-dev libmariadb-dev-compat \
    golang-go cargo rustfmt rust-clippy"
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates git openssl python3 python3-venv python-is-python3 ${TOOLCHAINS} \
    && rm -rf /var/lib/apt/lists/*
