#!/bin/sh
# Run Garage as a single server whose only key is the one in .env.
set -eu
umask 077
folder=$(dirname "$GARAGE_CONFIG_FILE")
rm -f "$folder/ready"

refuse() { echo "$1" >&2; exit 1; }
is() { printf '%s\n' "$1" | grep -Eqx "$2"; }

# Compose cannot demand these: it would do so with the profile off too.
is "${AWS_ACCESS_KEY_ID:-}" 'GK[0-9a-f]{24}' ||
  refuse 'Set AWS_ACCESS_KEY_ID in .env to GK and 24 hex digits: echo GK$(openssl rand -hex 12)'
is "${AWS_SECRET_ACCESS_KEY:-}" '[0-9a-f]{64}' ||
  refuse 'Set AWS_SECRET_ACCESS_KEY in .env to 64 hex digits: openssl rand -hex 32'

# It has two ports. The one for administration stays inside the container, and wants a secret that is new at each start.
cat > "$GARAGE_CONFIG_FILE" <<END
metadata_dir = "$folder/meta"
data_dir = "$folder/objects"
db_engine = "sqlite"
metadata_fsync = true
data_fsync = true
replication_factor = 1
compression_level = "none"
rpc_bind_addr = "127.0.0.1:$RPC_PORT"
rpc_public_addr = "127.0.0.1:$RPC_PORT"
rpc_secret = "$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')"
[s3_api]
s3_region = "$AWS_DEFAULT_REGION"
api_bind_addr = "$S3_ADDRESS"
END

garage server &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"' EXIT
trap exit TERM INT
until garage status >/dev/null 2>&1; do
  kill -0 "$server"
  sleep 0.2
done

if garage json-api GetClusterLayout | grep -q '"roles": \[\]'; then
  # With one server the capacity limits nothing.
  garage layout assign --zone here --capacity 1T "$(garage node id --quiet | cut -d@ -f1)" >/dev/null
  garage layout apply --version 1 >/dev/null
fi

# The secret goes through pipes, since anyone may read a command's arguments.
has_key() {
  case $(garage key info --show-secret "$AWS_ACCESS_KEY_ID" 2>/dev/null) in *"$AWS_SECRET_ACCESS_KEY"*) ;; *) false ;; esac
}
has_key || printf '{"name": "seasift", "accessKeyId": "%s", "secretAccessKey": "%s"}' \
  "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" | garage json-api ImportKey - >/dev/null ||
  refuse "Garage takes each key id only once. With a new secret, set a new AWS_ACCESS_KEY_ID too."
garage key allow --create-bucket "$AWS_ACCESS_KEY_ID" >/dev/null

# After a change of keys, the new one takes over the buckets and the old one ends.
# Garage keeps the name of a bucket with the key that made it.
buckets=$(garage json-api ListBuckets) keys=$(garage json-api ListKeys)
echo "$buckets" | awk -F'"' '$2 == "id" {id = $4} $2 == "alias" {print id, $4}' | while read -r bucket name; do
  garage bucket allow --read --write --owner "$bucket" --key "$AWS_ACCESS_KEY_ID" >/dev/null
  garage bucket alias --local "$AWS_ACCESS_KEY_ID" "$bucket" "$name" >/dev/null
done
for key in $(echo "$keys" | awk -F'"' '$2 == "id" {print $4}'); do
  [ "$key" = "$AWS_ACCESS_KEY_ID" ] || garage key delete --yes "$key" >/dev/null
done

touch "$folder/ready"
wait "$server"
