#!/bin/sh
# Starts n8n with what setup.sh has handed over. The argument is `start` or `worker`.
set -eu
cd "${RATCHET_HANDOVER:-/handover}"
N8N_ENCRYPTION_KEY=$(cat encryption_key)
export N8N_ENCRYPTION_KEY EXECUTIONS_MODE="${EXECUTIONS_MODE:-regular}"

if [ "$EXECUTIONS_MODE" = queue ]; then
  DB_POSTGRESDB_PASSWORD=$(cat database_password)
  export DB_POSTGRESDB_PASSWORD DB_TYPE=postgresdb
elif [ "$1" = worker ]; then
  echo "A worker needs queue mode. Put COMPOSE_PROFILES=queue in .env, in place of --profile." >&2
  exit 2
fi

# The hook publishes them as n8n starts, and then puts the new stamp in place.
import_all() {
  n8n import:credentials --input=credentials.json
  n8n import:workflow --input=workflows.json
  export EXTERNAL_HOOK_FILES="${EXTERNAL_HOOK_FILES:+$EXTERNAL_HOOK_FILES:}$PWD/publish.cjs"
}

# Importing is slow. A stamp beside the SQLite file can vouch for it, but not for PostgreSQL.
stamp=${N8N_USER_FOLDER:-$HOME}/.n8n/ratchet-imported
wanted=$(cat credentials.json workflows.json | sha256sum)
if [ "$EXECUTIONS_MODE $1" = "queue start" ]; then
  import_all
elif [ "$1" = start ] && [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
  import_all
  rm -f "$stamp"
  echo "$wanted" >"$stamp.new"
  export RATCHET_STAMP="$stamp"
fi
exec n8n "$1"
