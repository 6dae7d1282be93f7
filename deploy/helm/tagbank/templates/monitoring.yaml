{{- $name := include "tagbank.name" . }}
{{- $values := .Values.monitoring }}
{{- if include "tagbank.monitors" (list . "ServiceMonitor") }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "tagbank.metadata" (list . $name "monitoring") | nindent 2 }}
    {{- with $values.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- /* Only the headless Services have an admin port, so each pod is scraped once. */}}
  selector:
    matchLabels: {{- include "tagbank.releaseSelector" . | nindent 6 }}
  endpoints:
    - port: admin
      path: /metrics
      interval: {{ $values.interval }}
      {{- /* The operator adds namespace and pod, and the Service's name as job. */}}
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: role
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance]
          targetLabel: release
{{- end }}
{{- if include "tagbank.monitors" (list . "PrometheusRule") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "tagbank.metadata" (list . $name "monitoring") | nindent 2 }}
    {{- with $values.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $values.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tagbank.metadata" (list . (print $name "-dashboards") "monitoring") | nindent 2 }}
    {{- with $values.dashboards.labels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with $values.dashboards.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar writes everybody's dashboards into one folder, by these names. */}}
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  tagbank-{{ base $path | trimPrefix "tagbank-" }}: {{ $.Files.Get $path | toJson }}
  {{- end }}
{{- end }}
