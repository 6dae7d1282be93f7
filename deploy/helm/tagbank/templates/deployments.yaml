{{- $name := include "tagbank.name" . }}
{{- $claim := include "tagbank.modelsClaim" . }}
{{- $backendSecret := include "tagbank.backendSecret" . }}
{{- $grpcPort := include "tagbank.grpcPort" . }}
{{- $httpPort := include "tagbank.httpPort" . }}
{{- $adminPort := include "tagbank.adminPort" . }}
{{- range $role := include "tagbank.roles" . | splitList " " | compact }}
{{- $own := get $.Values.roles $role }}
{{- $front := eq $role (include "tagbank.front" $) }}
{{- /* The Secrets that this role mounts, by the name of their folder in /etc/tagbank. */}}
{{- $secrets := dict }}
{{- with $backendSecret }}{{ $_ := set $secrets "backend" . }}{{ end }}
{{- if $front }}
{{- with include "tagbank.keysSecret" $ }}{{ $_ := set $secrets "keys" . }}{{ end }}
{{- with include "tagbank.gatewaySecret" $ }}{{ $_ := set $secrets "gateway" . }}{{ end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tagbank.metadata" (list $ (print $name "-" $role) $role) | nindent 2 }}
spec:
  {{- /* With an autoscaler, each upgrade would otherwise undo its work. */}}
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  {{- /*
  Callers learn of a pod once DNS has it and they next reconnect, which gRPC delays by up to a
  tenth, and by default it looks a name up at most every 30 seconds. The old pod stays until then.
  */}}
  {{- $known := add $.Values.cluster.dnsCacheSeconds (max 30 (div (mul $.Values.maxConnectionAgeSeconds 11) 10)) }}
  minReadySeconds: {{ $known }}
  progressDeadlineSeconds: {{ add $known 600 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 50%}
  selector:
    matchLabels: {{- include "tagbank.selector" (list $ $role) | nindent 6 }}
  template:
    metadata:
      {{- include "tagbank.podMetadata" (list $ $role $own) | nindent 6 }}
    spec:
      {{- include "tagbank.podSpec" (list $ $role $own) | nindent 6 }}
      {{- /* After the delay, running calls get 20 seconds at most. */}}
      terminationGracePeriodSeconds: {{ add $.Values.drainDelaySeconds 25 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "tagbank.selector" (list $ $role) | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "tagbank.container" (list $ $role $own) | indent 10 | trim }}
          args:
            - serve
            - --role={{ $role }}
            - --listen={{ $.Values.cluster.listenHost }}:{{ $grpcPort }}
            {{- if $front }}
            - --http={{ $.Values.cluster.listenHost }}:{{ $httpPort }}
            {{- end }}
            - --admin={{ $.Values.cluster.listenHost }}:{{ $adminPort }}
            - --drain-delay={{ $.Values.drainDelaySeconds }}
            - --max-connection-age={{ $.Values.maxConnectionAgeSeconds }}
            - --log-level={{ $.Values.logLevel }}
            {{- if $claim }}
            - --models=/models
            {{- end }}
            {{- if $secrets.gateway }}
            - --tls-cert=/etc/tagbank/gateway/tls.crt
            - --tls-key=/etc/tagbank/gateway/tls.key
            {{- end }}
            {{- if $secrets.keys }}
            - --api-keys=/etc/tagbank/keys/keys
            {{- else if and $secrets.backend (not $front) }}
            - --tls-cert=/etc/tagbank/backend/tls.crt
            - --tls-key=/etc/tagbank/backend/tls.key
            - --tls-client-ca=/etc/tagbank/backend/ca.crt
            {{- else }}
            - --allow-unauthenticated
            {{- end }}
            {{- if and $front (not $secrets.keys) }}
            {{- $hosts := concat $.Values.insecure.httpHosts $.Values.tls.gateway.dnsNames }}
            {{- $short := print $name "." $.Release.Namespace }}
            {{- $hosts = concat $hosts (list $name $short (print $short ".svc") (print $name "." (include "tagbank.domain" $))) }}
            - --http-host={{ join "," $hosts }}
            {{- end }}
            {{- if eq $role "gateway" }}
            {{- /* The last dot spares each lookup the pod's search domains. */}}
            {{- range include "tagbank.backends" $ | splitList " " }}
            - --{{ . }}={{ include "tagbank.headless" (list $ .) }}.{{ include "tagbank.domain" $ }}.:{{ $grpcPort }}
            {{- end }}
            {{- if $secrets.backend }}
            - --backend-ca=/etc/tagbank/backend/ca.crt
            - --backend-cert=/etc/tagbank/backend/tls.crt
            - --backend-key=/etc/tagbank/backend/tls.key
            - --backend-name={{ $.Values.tls.backend.name }}
            {{- end }}
            {{- end }}
            {{- range $own.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: {{ $grpcPort }}}
            {{- if $front }}
            - {name: http, containerPort: {{ $httpPort }}}
            {{- end }}
            - {name: admin, containerPort: {{ $adminPort }}}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 3
          {{- /* Patient, since a restart under load only moves the load to the other pods. */}}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if or $secrets $claim }}
          {{- /* Whole Secrets, with no subPath, so that changes reach the running process. */}}
          volumeMounts:
            {{- range $folder, $_ := $secrets }}
            - {name: {{ $folder }}, mountPath: /etc/tagbank/{{ $folder }}, readOnly: true}
            {{- end }}
            {{- if $claim }}
            - {name: models, mountPath: /models, readOnly: true}
            {{- end }}
      volumes:
        {{- range $folder, $secret := $secrets }}
        - name: {{ $folder }}
          secret: {secretName: {{ quote $secret }}, defaultMode: 0440}
        {{- end }}
        {{- if $claim }}
        - name: models
          persistentVolumeClaim: {claimName: {{ quote $claim }}}
        {{- end }}
          {{- end }}
{{- end }}
