{{- range $role := include "tagbank.roles" . | splitList " " | compact }}
{{- $name := print (include "tagbank.name" $) "-" $role }}
{{- $own := get $.Values.roles $role }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tagbank.metadata" (list $ $name $role) | nindent 2 }}
spec:
  {{- /* Neither a lone replica nor a broken one may hold up the draining of a node. */}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "tagbank.selector" (list $ $role) | nindent 6 }}
{{- if $own.autoscaling.enabled }}
{{- if or (lt (int $own.replicas) 1) (gt (int $own.replicas) (int $own.autoscaling.maxReplicas)) }}
{{- fail (printf "with autoscaling, roles.%s.replicas must be from 1 to its autoscaling.maxReplicas" $role) }}
{{- end }}
{{- if not (dig "resources" "requests" "cpu" "" $own) }}
{{- fail (printf "autoscaling needs roles.%s.resources.requests.cpu" $role) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "tagbank.metadata" (list $ $name $role) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ $own.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $own.autoscaling.cpuPercent }}}
  behavior:
    scaleDown:
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
{{- end }}
{{- end }}
