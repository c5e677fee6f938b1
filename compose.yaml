# Ratchet's services, n8n and Ollama. Copy deploy/example.env to .env; see docs/deployment.md.
name: ratchet

x-settings: &settings
  AGENT_HOST: 0.0.0.0
  AGENT_PORT: 8710
  AGENT_N8N_URL: http://n8n:5678
  AGENT_PUBLIC_URL: ${AGENT_PUBLIC_URL:-http://localhost:5678}
  AGENT_DISPATCH_URL: http://dispatch:8712
  AGENT_SECURITY_URL: ${AGENT_SECURITY_URL:-http://builder:8713}
  AGENT_DOCS_URL: ${AGENT_DOCS_URL:-http://builder:8714}
  AGENT_LEARNING_URL: ${AGENT_LEARNING_URL:-http://builder:8715}
  AGENT_BUILDERS: ${AGENT_BUILDERS:-http://builder:8710${COMPOSE_PROFILES:+,http://builder-2:8710}}
  AGENT_FORGE_API_URL: ${AGENT_FORGE_API_URL:?Copy deploy/example.env to .env, and fill it in.}
  AGENT_REPOSITORIES:
  AGENT_GITHUB_APP_ID:
  AGENT_REVIEW_PULLS:
  AGENT_NEEDS_REVIEW_BLOCKS:
  AGENT_MENTION:
  AGENT_SLACK_CHANNEL:
  AGENT_SLACK_APPROVERS:

x-archive: &archive
  AGENT_ARCHIVE_URL:
  AGENT_ARCHIVE_ENDPOINT:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_DEFAULT_REGION:

x-service: &service
  image: ratchet-services:0.1.0
  pull_policy: never
  init: true
  restart: unless-stopped
  depends_on:
    setup: { condition: service_completed_successfully }

x-patience: &patience
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 10m

# The judge, learning, the security gate and the docs cache run beside it. The last two need the internet.
x-builder: &builder
  <<: *service
  command: [agent, up, builder]
  environment:
    <<: [*settings, *archive]
    AGENT_TOKEN_FILE: /secrets/token
    AGENT_GIT_TOKEN:
    AGENT_GITHUB_APP_KEY:
    AGENT_SANDBOX: docker
    AGENT_SANDBOX_IMAGE:
    AGENT_MODELS:
    AGENT_MAX_RUNS:
    AGENT_OSV_URL:
    AGENT_LICENSES_URL:
    AGENT_ALLOWED_LICENSES:
    AGENT_DOCS_SITES:
    AGENT_DOCS_FRESH_DAYS:
    AGENT_LEARN_MODEL:
    AGENT_LEARN_WEIGHTS:
    AGENT_LEARN_MIN_EXAMPLES:
    AGENT_LEARN_MIN_PAIRS:
    AGENT_LEARN_EPOCHS:
    AGENT_LEARN_RATE:
    HF_TOKEN:
    OLLAMA_API_BASE: ${OLLAMA_API_BASE:-http://ollama:11434}
    OPENAI_API_BASE:
    OPENAI_API_KEY:
    ANTHROPIC_API_KEY:
  healthcheck:
    <<: *patience
    test: curl --fail --silent http://127.0.0.1:$$AGENT_PORT/healthz

# Whoever holds this socket is root on the host. Code under test never gets it.
x-socket: &socket ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock

x-n8n: &n8n
  image: n8nio/n8n:2.40.7
  init: true
  restart: unless-stopped
  entrypoint: [sh, /ratchet/n8n.sh]
  environment:
    EXECUTIONS_MODE: ${COMPOSE_PROFILES:+queue}
    N8N_PORT: 5678
    N8N_EDITOR_BASE_URL: ${AGENT_PUBLIC_URL:-http://localhost:5678}
    WEBHOOK_URL: ${AGENT_PUBLIC_URL:-http://localhost:5678}
    N8N_DIAGNOSTICS_ENABLED: "false"
    DB_POSTGRESDB_HOST: postgres
    DB_POSTGRESDB_USER: n8n
    QUEUE_BULL_REDIS_HOST: redis
    OFFLOAD_MANUAL_EXECUTIONS_TO_WORKERS: "true"
    QUEUE_HEALTH_CHECK_ACTIVE: "true"
  healthcheck:
    <<: *patience
    test: >-
      node -e "fetch('http://127.0.0.1:$$N8N_PORT/healthz/readiness')
      .then(reply => process.exit(reply.ok ? 0 : 1))"

services:
  setup:
    image: ratchet-services:0.1.0
    pull_policy: build
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command: [sh, /source/deploy/setup.sh]
    environment:
      <<: *settings
      AGENT_HOME: /secrets
      AGENT_FORGE_TOKEN:
      AGENT_GITHUB_APP_KEY:
      AGENT_SLACK_TOKEN:
    volumes: [secrets:/secrets, handover:/handover]

  dispatch:
    <<: *service
    command: [agent, up, dispatch]
    environment:
      <<: [*settings, *archive]
      AGENT_TOKEN_FILE: /secrets/token
      AGENT_WEBHOOK_SECRET_FILE: /secrets/webhook_secret
      AGENT_SLACK_SIGNING_SECRET:
      AGENT_CHECK_PULLS:
      AGENT_OPEN_ISSUES:
      AGENT_DAILY_RUNS:
      AGENT_DAILY_USD:
      AGENT_LINK_DAYS:
    volumes: [dispatch:/state, "secrets:/secrets:ro"]
    healthcheck:
      <<: *patience
      test: curl --fail --silent http://127.0.0.1:$$((AGENT_PORT + 2))/healthz

  builder:
    <<: *builder
    volumes: [builder:/state, "secrets:/secrets:ro", *socket]

  n8n:
    <<: *n8n
    command: [start]
    ports: ["${N8N_BIND:-127.0.0.1}:5678:5678"]
    volumes: [n8n:/home/node/.n8n, "handover:/handover:ro", "./deploy/n8n.sh:/ratchet/n8n.sh:ro"]
    depends_on:
      dispatch: { condition: service_healthy }
      postgres: { condition: service_healthy, required: false }
      redis: { condition: service_healthy, required: false }

  ollama:
    image: ollama/ollama:0.40.17
    restart: unless-stopped
    volumes: [ollama:/root/.ollama]
    healthcheck:
      <<: *patience
      test: [CMD, ollama, list]

  builder-2:
    <<: *builder
    profiles: [queue]
    volumes: [builder-2:/state, "secrets:/secrets:ro", *socket]

  worker:
    <<: *n8n
    profiles: [queue]
    command: [worker]
    deploy: { replicas: 2 }
    volumes: ["handover:/handover:ro", "./deploy/n8n.sh:/ratchet/n8n.sh:ro"]
    depends_on:
      n8n: { condition: service_healthy }

  postgres:
    image: postgres:17.6-alpine
    profiles: [queue]
    restart: unless-stopped
    environment:
      POSTGRES_USER: n8n
      POSTGRES_PASSWORD_FILE: /handover/database_password
    volumes: [postgres:/var/lib/postgresql/data, "handover:/handover:ro"]
    depends_on:
      setup: { condition: service_completed_successfully }
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host=127.0.0.1, --username=n8n]

  redis:
    image: redis:8.2.2-alpine
    profiles: [queue]
    restart: unless-stopped
    volumes: [redis:/data]
    healthcheck:
      <<: *patience
      test: [CMD, redis-cli, ping]

volumes:
  secrets:
  handover:
  dispatch:
  builder:
  builder-2:
  n8n:
  ollama:
  postgres:
  redis:
