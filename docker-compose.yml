# Copy .env.example to .env, fill it in, and run `docker compose up --build --wait`.
name: sitgraph

x-environment: &environment
  SITGRAPH_DATABASE_URL: postgresql://sitgraph@postgres:5432/sitgraph
  # Outside the URL, it needs no escaping.
  PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?set it in .env; see .env.example}
  SITGRAPH_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env; see .env.example}@redis:6379/0

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 2m

x-sitgraph: &sitgraph
  # For any other SITGRAPH_* setting, and HF_TOKEN.
  env_file:
    - path: .env
      required: false
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  # Time for the API to finish its requests, and for a worker to hand its job back.
  stop_grace_period: 30s

x-worker: &worker
  <<: *sitgraph
  environment:
    <<: *environment
    # Workers have no use for the one in .env.
    SITGRAPH_ADMIN_TOKEN: ""
  volumes:
    - models:/models

# Each check starts Python beside a round that takes every core.
x-worker-checks: &worker-checks
  <<: *checks
  interval: 30s
  timeout: 30s

services:
  api:
    <<: *sitgraph
    build: {context: ., target: api}
    environment:
      <<: *environment
      SITGRAPH_ADMIN_TOKEN: ${SITGRAPH_ADMIN_TOKEN:?set it in .env; see .env.example}
    ports:
      # It speaks plain HTTP, so by default only this machine reaches it.
      - ${API_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000
    volumes:
      # For `docker compose exec api sitgraph backup /backups/FILE`.
      - backups:/backups
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get("http://127.0.0.1:8000/healthz", trust_env=False).raise_for_status()

  worker:
    <<: *worker
    build: {context: ., target: worker}
    command: [sitgraph, worker, --device=cpu, &lanes "--lanes=${WORKER_LANES:-train,live}"]
    healthcheck:
      <<: *worker-checks
      test: [CMD, sitgraph, worker, --check, *lanes]

  # Set WORKER_LANES=live with it. Its default language model is not the CPU's, so rounds that
  # alternated between the two would each train from scratch.
  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., target: gpu-worker}
    command: [sitgraph, worker, --device=cuda, --lanes=train]
    healthcheck:
      <<: *worker-checks
      test: [CMD, sitgraph, worker, --check, --lanes=train]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  postgres:
    # Another major version cannot read this one's volume, and from 18 on the path differs.
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: sitgraph
      POSTGRES_DB: sitgraph
      POSTGRES_PASSWORD: *postgres-password
      # Without a locale, a newer C library in the image cannot invalidate the indexes.
      POSTGRES_INITDB_ARGS: --no-locale --encoding=UTF8
    volumes:
      - postgres:/var/lib/postgresql/data
    # Parallel queries outgrow Docker's 64 MB.
    shm_size: 256mb
    init: true
    restart: unless-stopped
    stop_grace_period: 1m
    healthcheck:
      <<: *checks
      # Over TCP, since the temporary server of the first start answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sitgraph]

  redis:
    image: redis:7
    user: redis
    # Its messages only wake workers, so it saves nothing. It has no `init`, whose command line
    # would show the password to the host's `ps`; Redis rewrites its own.
    command:
      - redis-server
      - --save
      - ""
      - --requirepass
      - &redis-password ${REDIS_PASSWORD:?set it in .env; see .env.example}
    environment:
      REDISCLI_AUTH: *redis-password
    restart: unless-stopped
    healthcheck:
      <<: *checks
      # Without -e, a refusal exits with 0.
      test: [CMD, redis-cli, -e, ping]

volumes:
  backups:
  models:
  postgres:
