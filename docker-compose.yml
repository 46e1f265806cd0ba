# The whole service on one machine. Run deploy/make-env.sh once, then `docker compose up -d --build --wait`.
# docs/deployment.md explains the rest.
name: seasift

x-container: &container
  restart: unless-stopped
  logging: {driver: local} # rotated, unlike the default

x-seasift: &seasift
  <<: *container
  build: .
  init: true
  cap_drop: [ALL]
  group_add: ["${RECORDINGS_GID:-10001}"]
  stop_grace_period: 30s

x-database: &database
  SEASIFT_DATABASE_URL: postgresql://seasift@postgres:5432/seasift
  # Outside the URL, it may hold any character.
  PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?set it in .env, which deploy/make-env.sh writes}

# A name with no value is passed on only where it is set, so boto3 can go on to an instance role.
x-settings: &settings
  <<: *database
  SEASIFT_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env, which deploy/make-env.sh writes}@redis:6379/0
  SEASIFT_LEASE_S:
  SEASIFT_STALL_S:
  SEASIFT_PROVIDER:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_ENDPOINT_URL:
  AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1} # boto3 fails on an empty one

x-recordings: &recordings
  type: bind
  source: ${RECORDINGS:-./deploy/no-recordings}
  target: /recordings
  read_only: true
  bind: {create_host_path: false} # a mistyped path is an error, not an empty archive

services:
  postgres:
    <<: *container
    image: postgres:18-trixie
    command: [postgres, -c, max_connections=1000, -c, shared_buffers=512MB]
    environment:
      POSTGRES_USER: seasift
      POSTGRES_PASSWORD: *postgres-password
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --encoding=UTF8 --locale=C
    ports: ["${SEASIFT_ADDRESS:-127.0.0.1}:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql"] # from 18 on; the data is in 18/docker below it
    shm_size: 1gb
    stop_grace_period: 2m
    healthcheck:
      # Over TCP, which the image's short-lived first server does not offer.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=seasift]
      interval: 5s
      start_period: 5m

  redis:
    <<: *container
    image: redis:8.8-alpine
    user: redis
    # It saves nothing: the workers fill the queue again from Postgres.
    entrypoint:
      - sh
      - -c
      - |
        case "$$REDISCLI_AUTH" in *[!A-Za-z0-9_-]*)
          echo "REDIS_PASSWORD goes into a URL: use only letters, digits, - and _ (openssl rand -hex 24)." >&2
          exit 1
        esac
        exec redis-server --bind 0.0.0.0 --port 6379 --save "" --requirepass "$$REDISCLI_AUTH"
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, which deploy/make-env.sh writes}
    ports: ["${SEASIFT_ADDRESS:-127.0.0.1}:${REDIS_PORT:-6379}:6379"]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  migrate:
    <<: *seasift
    command: [seasift, migrate]
    restart: "no"
    environment: *database
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *seasift
    command: [seasift, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      SEASIFT_TOKEN: ${SEASIFT_TOKEN:?set it in .env, which deploy/make-env.sh writes}
      SEASIFT_READ_TOKEN:
      SEASIFT_ROOTS:
      SEASIFT_HOSTS:
      SEASIFT_LINK_MBIT_S:
    ports: ["${SEASIFT_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000"]
    volumes: [*recordings]
    depends_on:
      migrate: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/health', timeout=15)"]
      interval: 10s
      start_period: 1m

  # deploy/worker.yml has the same worker for other machines.
  worker:
    <<: *seasift
    command: [seasift, worker, --workers, "1"] # so that `--scale worker=N` means N cores
    deploy:
      replicas: ${WORKERS:-2}
    environment:
      <<: *settings
      SEASIFT_SPOOL_DIR: /var/spool/seasift
    volumes: [*recordings, "spool:/var/spool/seasift"]
    depends_on:
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, /opt/seasift/check_worker.py]
      interval: 1m
      start_period: 1m

  s3:
    <<: *container
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    user: seaweed
    init: true
    # Without a key SeaweedFS lets anyone in. Compose cannot demand one here: it would do so with the profile off too.
    entrypoint:
      - sh
      - -c
      - |
        if [ -z "$$AWS_ACCESS_KEY_ID" ] || [ -z "$$AWS_SECRET_ACCESS_KEY" ]; then
          echo "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in .env, which deploy/make-env.sh --s3 writes." >&2
          exit 1
        fi
        exec weed -logtostderr=true "$$@"
      - sh
    command:
      - server
      - -dir=/data
      # The master, volume and filer ports ask for no key, so they stay on the container's own loopback.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.port=9333
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.port=8080
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -filer.port=8888
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -s3.iam=false
    environment:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
    ports: ["${SEASIFT_ADDRESS:-127.0.0.1}:${S3_PORT:-8333}:8333"]
    volumes: ["s3:/data"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 1m

volumes:
  postgres:
  spool:
  s3:
