#!/bin/sh
# Write the checkout's .env with random secrets. --s3 also turns on the bundled S3 server.
set -eu
cd "$(dirname "$0")/.."

secret() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }

case "$*" in
  "") s3="" ;;
  --s3) s3="
    s|^#\(AWS_ACCESS_KEY_ID=\).*|\1GK$(secret 12)|
    s|^#\(AWS_SECRET_ACCESS_KEY=\).*|\1$(secret 32)|
    s|^#\(AWS_ENDPOINT_URL=\)|\1|
    s|^#\(COMPOSE_PROFILES=\)|\1|
    s|^SEASIFT_ROOTS=.*|&,s3://recordings|" ;;
  *) echo "Usage: $0 [--s3]" >&2; exit 2 ;;
esac

if [ -e .env ]; then
  echo "There is a .env already, and the database may depend on its password. Edit it, or move it away first." >&2
  exit 1
fi

umask 077
# The script comes through a pipe, since anyone may read a command's arguments.
sed -f /dev/stdin .env.example > .env <<END
s|^SEASIFT_TOKEN=|&$(secret 24)|
s|^SEASIFT_READ_TOKEN=|&$(secret 24)|
s|^POSTGRES_PASSWORD=|&$(secret 24)|
s|^REDIS_PASSWORD=|&$(secret 24)|
s|^WORKERS=.*|WORKERS=$(getconf _NPROCESSORS_ONLN)|
$s3
END
echo "Wrote .env. Set RECORDINGS or SEASIFT_ROOTS in it, then: docker compose up -d --build --wait"
