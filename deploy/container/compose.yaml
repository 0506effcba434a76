# A server on SQLite, and one agent that others share. See docs/install.md.
name: secateur

x-secateur: &secateur
  image: secateur
  build: { context: ../.., dockerfile: deploy/container/Dockerfile }
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]

services:
  server:
    <<: *secateur
    command:
      - server
      - --listen=0.0.0.0:7430
      - --http-listen=0.0.0.0:7431
      - --public-name=${SECATEUR_PUBLIC_NAME:-localhost}
    ports:
      - ${SECATEUR_BIND:-127.0.0.1}:7430:7430
      - ${SECATEUR_BIND:-127.0.0.1}:7431:7431
    volumes: [server:/var/lib/secateur]
    healthcheck:
      test: [CMD, secateur, lists]
      interval: 10s

  agent:
    <<: *secateur
    profiles: [agent]
    command: [agent, --listen=0.0.0.0:7420, --plaintext, --name=compose]
    environment:
      SECATEUR_JOIN: server:7430
      SECATEUR_JOIN_TOKEN:
    # It carries API keys without TLS, so only this machine and its containers may reach it.
    ports: ["127.0.0.1:7420:7420"]
    volumes: [agent:/var/lib/secateur]
    stop_grace_period: 5m
    healthcheck:
      test: [CMD, bash, -c, "exec 3</dev/tcp/127.0.0.1/7421"]
      interval: 10s

volumes:
  server:
  agent:
