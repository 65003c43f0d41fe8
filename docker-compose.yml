# Two replicas behind nginx, on PostgreSQL and Redis. `make up` writes the secrets to .env and starts it.
name: qa4ie

x-api: &api
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 10m # accepted requests finish, and a long document takes minutes
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    QA4IE_API_KEY: ${QA4IE_API_KEY:?run `make up`, or set it in .env}
    QA4IE_DATABASE_URL: postgresql://qa4ie:${POSTGRES_PASSWORD:?run `make up`, or set it in .env}@postgres:5432/qa4ie
    QA4IE_REDIS_URL: redis://:${REDIS_PASSWORD:?run `make up`, or set it in .env}@redis:6379/0
    QA4IE_DEVICE: cpu
    QA4IE_STORE_TEXT: ${QA4IE_STORE_TEXT:-}
    QA4IE_ROOT_PATH: ${QA4IE_ROOT_PATH:-}
    QA4IE_QUEUE_TOKENS: ${QA4IE_QUEUE_TOKENS:-}
    QA4IE_LOG_LEVEL: ${QA4IE_LOG_LEVEL:-}
    OMP_NUM_THREADS: ${REPLICA_THREADS:-2}
  volumes:
    - data:/data # the imported knowledge bases, which both replicas read
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  api-1: *api
  api-2: *api

  nginx:
    image: nginx:1.30-alpine
    restart: unless-stopped
    stop_grace_period: 10m
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/ready"]
      interval: 5s
    depends_on:
      # nginx resolves the replicas' addresses at start-up.
      api-1: { condition: service_healthy, restart: true }
      api-2: { condition: service_healthy, restart: true }

  postgres:
    image: postgres:19-alpine
    restart: unless-stopped
    # The details of an error may quote a row.
    command: [postgres, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: qa4ie
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      # A volume written by PostgreSQL 17 must be migrated: see "Upgrading PostgreSQL" in docs/operations.md.
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, qa4ie]
      interval: 2s
      start_period: 60s

  redis:
    image: redis:8.12-alpine
    restart: unless-stopped
    # Only a cache, so persistence is disabled.
    command: [redis-server, --save, "", --maxmemory, 64mb, --maxmemory-policy, allkeys-lru, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s

volumes:
  data:
  postgres:
