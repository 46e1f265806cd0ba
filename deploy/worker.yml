# A worker on all the cores of another machine. docs/service.md explains it.
#   docker compose -f deploy/worker.yml --env-file .env up -d --build
name: seasift-worker

services:
  worker:
    extends: {file: common.yml, service: reader}
    build: ..
    command: [seasift, worker]
    restart: unless-stopped
    logging: {driver: local}
    init: true
    cap_drop: [ALL]
    group_add: ["${RECORDINGS_GID:-10001}"]
    stop_grace_period: 30s
    environment:
      SEASIFT_DATABASE_URL: postgresql://seasift@${SEASIFT_ADDRESS:?copy it from the server's .env}:${POSTGRES_PORT:-5432}/seasift
      PGPASSWORD: ${POSTGRES_PASSWORD:?copy it from the server's .env}
      SEASIFT_BROKER_URL: redis://:${REDIS_PASSWORD:?copy it from the server's .env}@${SEASIFT_ADDRESS:-}:${REDIS_PORT:-6379}/0
      SEASIFT_SPOOL_DIR: /var/spool/seasift
    volumes: ["spool:/var/spool/seasift"]
    healthcheck:
      test: [CMD, python, /opt/seasift/check_worker.py]
      interval: 1m
      start_period: 1m

volumes:
  spool:
