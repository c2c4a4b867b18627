# Leastwise on one machine. Run ./make-secrets once, then docker compose up --build.
name: leastwise

x-settings: &settings
  LEASTWISE_URL: ${LEASTWISE_URL:-http://127.0.0.1:8000}
  LEASTWISE_TRUSTED_PROXIES: ${LEASTWISE_TRUSTED_PROXIES:-0}
  DATABASE_URL_FILE: /run/secrets/database-url
  REDIS_URL_FILE: /run/secrets/redis-url
  LEASTWISE_SECRET_KEY_FILE: /run/secrets/secret-key
  LEASTWISE_ENCRYPTION_KEYS_FILE: /run/secrets/encryption-keys

x-container: &container
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment: *settings
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-role: &role
  <<: *container
  secrets: [database-url, redis-url, secret-key, encryption-keys]
  restart: unless-stopped
  stop_grace_period: 130s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s
    timeout: 8s
    start_period: 60s

services:
  web:
    <<: *role
    command: [web, --bind, "0.0.0.0:8000"]
    ports: ["127.0.0.1:8000:8000"]
  worker-passes:
    <<: *role
    command: [worker, --queue, passes, --probe-bind, "127.0.0.1:8000"]
  worker-deliveries:
    <<: *role
    command: [worker, --queue, deliveries, --probe-bind, "127.0.0.1:8000"]
  worker-pulls:
    <<: *role
    command: [worker, --queue, pulls, --concurrency, "2", --probe-bind, "127.0.0.1:8000"]
  watcher:
    <<: *role
    command: [watcher, --probe-bind, "127.0.0.1:8000"]
  migrate:
    <<: *container
    command: [migrate, --admin-password-file, /run/secrets/admin-password]
    secrets: [database-url, redis-url, secret-key, encryption-keys, admin-password]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: leastwise
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres-password
    secrets: [postgres-password]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=leastwise]
      interval: 5s
      start_period: 60s
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, /run/secrets/redis.conf]
    secrets: [redis.conf]

volumes:
  postgres:

secrets:
  admin-password: {file: secrets/admin-password}
  database-url: {file: secrets/database-url}
  encryption-keys: {file: secrets/encryption-keys}
  postgres-password: {file: secrets/postgres-password}
  redis-url: {file: secrets/redis-url}
  redis.conf: {file: secrets/redis.conf}
  secret-key: {file: secrets/secret-key}
