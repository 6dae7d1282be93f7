global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: tagbank
    static_configs:
      - targets: ["tagbank:9090"]
        # The dashboards and alerts are the Helm chart's, and select by its labels.
        labels: {namespace: compose, release: tagbank, pod: tagbank, role: all}
    # tagbank_build_info has a `role` of its own, which would become `exported_role`.
    honor_labels: true
