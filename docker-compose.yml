# docker compose up                          the bundled models, on 127.0.0.1:8000
# docker compose --profile replicas up proxy two replicas behind nginx, on 127.0.0.1:8080
#
# For your own models, which only their owner can read:
# MODELS=./models RUN_AS="$(id -u):$(id -g)" NEARKIN_API_KEY=... docker compose up

x-locked-down: &locked-down
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-nearkin: &nearkin
  <<: *locked-down
  build: .
  init: true
  user: ${RUN_AS:-10001:10001}
  environment:
    NEARKIN_MODELS_DIR: ${MODELS:+/models}
    NEARKIN_API_KEY: ${NEARKIN_API_KEY:-}
    NEARKIN_NO_AUTH: ${NEARKIN_NO_AUTH:-}
    NEARKIN_DEFAULT: ${NEARKIN_DEFAULT:-}
    NEARKIN_WORKERS: ${NEARKIN_WORKERS:-}
    # Inside the container the address is not loopback, so the Host check must be asked for.
    NEARKIN_ALLOWED_HOSTS: ${NEARKIN_ALLOWED_HOSTS:-nearkin,replica-1,replica-2}
  volumes:
    - ${MODELS:-./models}:/models:ro
  stop_grace_period: 15s

services:
  nearkin:
    <<: *nearkin
    ports: ["127.0.0.1:${PORT:-8000}:8000"]

  replica-1: &replica
    <<: *nearkin
    profiles: [replicas]

  replica-2: *replica

  proxy:
    <<: *locked-down
    image: nginx:stable-alpine
    profiles: [replicas]
    user: "101:101"
    entrypoint: [nginx, -p, /tmp, -e, stderr, -c, /etc/nginx/nearkin.conf]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nearkin.conf:ro
    ports: ["127.0.0.1:${PROXY_PORT:-8080}:8080"]
    depends_on:
      replica-1: &ready {condition: service_healthy}
      replica-2: *ready
