# tagbank, Prometheus and Grafana on one machine. Start it with up.sh; see docs/container.md.
name: tagbank

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: ["/tmp:size=256m,mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # tagbank writes a line a call, and Docker keeps them all by default.
  logging: {driver: json-file, options: {max-size: 20m, max-file: "5"}}

services:
  tagbank:
    <<: *confined
    image: tagbank
    # The name is ours alone: never take somebody's image of that name from a registry.
    pull_policy: build
    build: {context: ../.., dockerfile: deploy/Containerfile}
    command:
      - serve
      - --listen=0.0.0.0:50051
      - --http=0.0.0.0:8051
      - --admin=0.0.0.0:9090
      - --api-keys=/run/keys/api-keys
      - --models=/models
    environment:
      # Only the health check reads it. The image has no HTTP client to ask /readyz with.
      TAGBANK_API_KEY: ${HEALTH_CHECK_KEY:?run deploy/compose/up.sh first}
    healthcheck:
      test: [CMD, tagbank, inspect, --server=127.0.0.1:50051]
      interval: 30s
      timeout: 10s
      start_period: 2m
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8051:8051"]
    volumes:
      # The folder, since a mounted file goes stale when an editor replaces it.
      - ./secrets/keys:/run/keys:ro
      - ./models:/models:ro
    mem_limit: 2g
    # Running calls get 20 s to finish.
    stop_grace_period: 30s

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    # It has no password, so it has no published port. Grafana's Explore page queries it.
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/tagbank/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    mem_limit: 512m

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/compose/up.sh first}
      # No reports, and no downloads.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../helm/tagbank/files/dashboards:/etc/tagbank/dashboards:ro
      - grafana:/var/lib/grafana
    mem_limit: 512m

volumes:
  prometheus:
  grafana:
