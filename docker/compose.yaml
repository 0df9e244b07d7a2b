# Put THEMETAG_TOKEN and POSTGRES_PASSWORD in docker/.env, and then, in this folder:
#
#     docker compose up --detach --scale worker=2
#
# Only the API is published, and only on loopback. OpenSearch and Valkey ask for no password, so they are on
# a network that has no way out.

name: themetag

x-themetag: &themetag
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # The default network is for the published port, and for downloading the encoder.
  networks: [default, servers]
  volumes: ["data:/data"]
  depends_on:
    opensearch: {condition: service_healthy}
    postgres: {condition: service_healthy}
    valkey: {condition: service_healthy}

x-settings: &settings
  THEMETAG_OPENSEARCH_URL: http://opensearch:9200
  THEMETAG_BROKER_URL: redis://valkey:6379/0
  THEMETAG_DATABASE_URL: postgresql://themetag@postgres:5432/themetag
  PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

services:
  api:
    <<: *themetag
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      THEMETAG_TOKEN: ${THEMETAG_TOKEN:?choose a long token for the API}
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *themetag
    command: [worker, --processes, "2", --heartbeat, /tmp/heartbeat]
    environment: *settings
    stop_grace_period: 1m
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "find /tmp/heartbeat -mmin -1 | grep -q ."]

  opensearch:
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    networks: [servers]
    volumes: ["opensearch:/usr/share/opensearch/data"]
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]

  valkey:
    # It holds nothing that is not also in the catalog, so it saves nothing.
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, ""]
    networks: [servers]
    healthcheck:
      <<: *health
      test: [CMD, valkey-cli, ping]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: themetag
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    networks: [servers]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP, because the server that the image runs while it sets itself up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, themetag]

networks:
  servers:
    internal: true

volumes:
  data:
  opensearch:
  postgres:
