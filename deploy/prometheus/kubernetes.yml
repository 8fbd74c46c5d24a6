# For a Prometheus inside the cluster, whose service account may list and watch pods.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: diamond-pricer
    kubernetes_sd_configs:
      - role: pod
    authorization:
      # Mount here a secret that holds one of the service's API keys.
      credentials_file: /etc/prometheus/secrets/diamond-pricer/key
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_label_app, __meta_kubernetes_pod_container_port_name]
        regex: diamond-pricer;http
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
