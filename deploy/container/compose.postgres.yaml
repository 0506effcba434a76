# Turns compose.yaml's server into three replicas on PostgreSQL, behind HAProxy:
#   docker compose -f compose.yaml -f compose.postgres.yaml up -d
services:
  server:
    deploy: { replicas: 3 }
    environment:
      SECATEUR_DATABASE: postgres://secateur@postgres/secateur
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a password of your choice}
    depends_on:
      postgres: { condition: service_healthy }
    ports: !reset []
    # The replicas share only the fleet's authority, which the first one makes.
    tmpfs: ["/var/lib/secateur:uid=10001,gid=10001,mode=0700"]
    volumes: !override [pki:/var/lib/secateur/pki]

  balancer:
    image: haproxy:2.8
    restart: unless-stopped
    ports:
      - ${SECATEUR_BIND:-127.0.0.1}:7430:7430
      - ${SECATEUR_BIND:-127.0.0.1}:7431:7431
    volumes: [./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: secateur
      POSTGRES_PASSWORD: *password
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=secateur]
      interval: 2s
      retries: 30

  agent:
    environment:
      SECATEUR_JOIN: balancer:7430

volumes:
  pki:
  postgres:
