global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: diamond-pricer
    static_configs:
      - targets: ["pricer:8000"]
    # With API keys on, /metrics needs one too:
    # authorization:
    #   credentials_file: /etc/prometheus/pricer.key
