#!/bin/sh
# Load a file of backup.sh beside the service's database, then swap the two. Nothing changes unless all goes well.
set -eu
dump=${1:?Give the file that backup.sh wrote}
compose_file="$(dirname "$0")/../docker-compose.yml"
replaced="replaced_$(date -u +%Y%m%d_%H%M%S)"
[ -f "$dump" ] && [ -r "$dump" ] || { echo "Nothing was changed: $dump is not a file that you can read." >&2; exit 1; }

in_postgres() { docker compose -f "$compose_file" exec -T --env PGUSER=seasift postgres "$@"; }

in_postgres dropdb --if-exists restoring
in_postgres createdb restoring
in_postgres pg_restore --dbname=restoring --single-transaction --no-owner --no-privileges < "$dump"
in_postgres vacuumdb --quiet --analyze-only restoring
# Postgres refuses this while anyone is connected, which keeps a worker's claims on the old rows off the new ones.
if ! in_postgres psql --quiet --dbname=postgres \
  --command="ALTER DATABASE seasift RENAME TO $replaced; ALTER DATABASE restoring RENAME TO seasift"; then
  echo "Nothing was changed. Stop the API and the workers, on every machine, and run this again." >&2
  exit 1
fi
echo "Restored. To delete the database that it replaced: docker compose exec postgres dropdb -U seasift $replaced"
