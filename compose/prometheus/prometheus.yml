# `fleet up` fills in the run and the services' addresses.
global:
  scrape_interval: 15s
  evaluation_interval: 5s
  external_labels: {run: "${run}", simulated: "${simulated}"}

rule_files: [alerts.yml, heartbeat.yml]

alerting:
  alertmanagers:
    - scheme: https
      tls_config: {ca_file: ../tls/ca.pem, cert_file: ../tls/pair.pem, key_file: ../tls/pair.pem, server_name: alertmanager}
      static_configs:
        - targets: ["${alertmanager}"]

scrape_configs:
  - job_name: supervisor
    scrape_interval: 5s
    static_configs:
      - targets: ["${supervisor}"]
    # A series goes on when a resumed run has another port.
    relabel_configs:
      - {target_label: instance, replacement: supervisor}

  - job_name: sidecar
    http_sd_configs:
      - url: http://${supervisor}/targets
        refresh_interval: 5s
    relabel_configs:
      - {target_label: instance, source_labels: [puppet]}
