{{- if .Values.networkPolicy.enabled }}
{{- $name := include "tagbank.name" . }}
{{- $front := include "tagbank.front" . }}
{{- $backends := include "tagbank.backends" . | splitList " " | compact }}
{{- $grpcPort := include "tagbank.grpcPort" . }}
{{- /*
The first policy closes all of the release's pods, both ways, and the others add to it. A rule whose
`from` is empty admits everybody, so such a rule is left out.
*/}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tagbank.metadata" (list . $name "network") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tagbank.releaseSelector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.scrapers }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports: [{port: {{ include "tagbank.adminPort" $ }}}]
  {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tagbank.metadata" (list . (print $name "-" $front) $front) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tagbank.selector" (list . $front) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.callers }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports: [{port: {{ $grpcPort }}}, {port: {{ include "tagbank.httpPort" $ }}}]
  {{- end }}
  {{- if $backends }}
  egress:
    {{- /* Clusters differ in where their DNS is: in pods, on the node, or outside. */}}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: {{ $grpcPort }}}]
      to:
        {{- range $backends }}
        - podSelector:
            matchLabels: {{- include "tagbank.selector" (list $ .) | nindent 14 }}
        {{- end }}
  {{- end }}
{{- range $role := $backends }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tagbank.metadata" (list $ (print $name "-" $role) $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tagbank.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ $grpcPort }}}]
      from:
        - podSelector:
            matchLabels: {{- include "tagbank.selector" (list $ $front) | nindent 14 }}
{{- end }}
{{- end }}
