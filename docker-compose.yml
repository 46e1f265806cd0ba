# The whole service on one machine. Run deploy/make-env.sh once, then `docker compose up -d --build --wait`.
# docs/service.md explains the rest.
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

x-urls: &urls
  <<: *database
  SEASIFT_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env, which deploy/make-env.sh writes}@redis:6379/0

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
    extends: &reader {file: deploy/common.yml, service: reader}
    command: [seasift, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *urls
      SEASIFT_TOKEN: ${SEASIFT_TOKEN:?set it in .env, which deploy/make-env.sh writes}
      SEASIFT_READ_TOKEN:
      SEASIFT_ROOTS:
      SEASIFT_HOSTS:
      SEASIFT_LINK_MBIT_S:
      SEASIFT_HEAVY_QUERIES:
      SEASIFT_QUERY_TIMEOUT_S:
    ports: ["${SEASIFT_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000"]
    depends_on:
      migrate: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/health', timeout=15)"]
      interval: 10s
      start_period: 1m

  # deploy/worker.yml has the same worker for other machines.
  worker:
    <<: *seasift
    extends: *reader
    command: [seasift, worker, --workers, "1"] # so that `--scale worker=N` means N cores
    deploy:
      replicas: ${WORKERS:-2}
    environment:
      <<: *urls
      SEASIFT_SPOOL_DIR: /var/spool/seasift
    volumes: ["spool:/var/spool/seasift"]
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
    build: deploy/s3
    init: true
    cap_drop: [ALL]
    command: [sh, /opt/start-s3.sh]
    environment:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1}
      GARAGE_CONFIG_FILE: /data/garage.toml
      S3_ADDRESS: 0.0.0.0:8333
      RPC_PORT: "3901"
      RUST_LOG: warn
    ports: ["${SEASIFT_ADDRESS:-127.0.0.1}:${S3_PORT:-8333}:8333"]
    volumes: ["garage:/data"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, sh, -c, "test -e /data/ready && garage status"]
      interval: 5s
      start_period: 1m

volumes:
  postgres:
  spool:
  garage:
