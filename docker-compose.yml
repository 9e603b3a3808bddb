# bndrift on PostgreSQL. It needs two secrets, in the environment or in a file named .env:
# see docs/operations.md.
name: bndrift

services:
  bndrift:
    build: .
    environment:
      BNDRIFT_ADMIN_TOKEN: ${BNDRIFT_ADMIN_TOKEN:?set it, for instance from openssl rand -hex 32}
      BNDRIFT_DATABASE: postgresql://bndrift@postgres/bndrift
      # Outside the URL, a password may hold any character.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it, for instance from openssl rand -hex 32}
      BNDRIFT_PUBLIC_URL: ${BNDRIFT_PUBLIC_URL:-http://127.0.0.1:${BNDRIFT_PORT:-8000}}
      BNDRIFT_WORKERS: ${BNDRIFT_WORKERS:-2}
    ports:
      - 127.0.0.1:${BNDRIFT_PORT:-8000}:8000
    user: "10001"
    healthcheck:
      # The test is the image's: GET /healthz.
      interval: 5s
      start_period: 60s
    depends_on:
      postgres:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 10m
    logging: &rotated
      driver: local

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: bndrift
      POSTGRES_DB: bndrift
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: on its first start, a temporary server answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bndrift]
      interval: 5s
      timeout: 5s
      start_period: 60s
    restart: unless-stopped
    logging: *rotated

volumes:
  database:
