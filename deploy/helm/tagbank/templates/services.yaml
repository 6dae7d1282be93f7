{{- $front := include "tagbank.front" . }}
{{- /* A mesh that took TLS for plain gRPC would break it. */}}
{{- $frontProtocol := ternary "grpc" "tls" (empty (include "tagbank.gatewaySecret" .)) }}
{{- $httpProtocol := ternary "http" "https" (empty (include "tagbank.gatewaySecret" .)) }}
{{- $backendProtocol := ternary "grpc" "tls" (empty (include "tagbank.backendSecret" .)) }}
apiVersion: v1
kind: Service
metadata:
  {{- include "tagbank.metadata" (list . (include "tagbank.name" .) $front) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "tagbank.selector" (list . $front) | nindent 4 }}
  {{- /* This one may face the world, so it has no admin port. */}}
  ports:
    - {name: grpc, port: {{ .Values.service.port }}, targetPort: grpc, appProtocol: {{ $frontProtocol }}}
    - {name: http, port: {{ .Values.service.httpPort }}, targetPort: http, appProtocol: {{ $httpProtocol }}}
{{- range $role := include "tagbank.roles" . | splitList " " | compact }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tagbank.metadata" (list $ (include "tagbank.headless" (list $ $role)) $role) | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "tagbank.selector" (list $ $role) | nindent 4 }}
  ports:
    - name: grpc
      port: {{ include "tagbank.grpcPort" $ }}
      targetPort: grpc
      appProtocol: {{ ternary $frontProtocol $backendProtocol (eq $role $front) }}
    - {name: admin, port: {{ include "tagbank.adminPort" $ }}, targetPort: admin, appProtocol: http}
{{- end }}
