services:
  pricer:
    build: .
    image: diamond-pricer
    pull_policy: build
    ports:
      - 127.0.0.1:8000:8000
    environment:
      DIAMOND_PRICER_WORKERS: ${DIAMOND_PRICER_WORKERS:-2}
      # With no value here, it is set only if your shell or .env file sets it.
      DIAMOND_PRICER_API_KEYS:
    volumes:
      - models:/models
      # Uploads wait here, on disk and not in memory.
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    # 2 GB for each worker covers its largest file under the default limits.
    mem_limit: 4g
    stop_grace_period: 70s
    restart: unless-stopped

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    ports:
      - 127.0.0.1:3000:3000
    environment:
      PROMETHEUS_URL: http://prometheus:9090
      DASHBOARDS_FOLDER: /etc/grafana/dashboards
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/diamond-pricer.json
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  models:
  prometheus:
  grafana:
