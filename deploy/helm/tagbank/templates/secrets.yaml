{{- /* What the cluster has already is kept. `lookup` finds nothing without a cluster. */}}
{{- $name := include "tagbank.name" . }}
{{- $namespace := .Release.Namespace }}

{{- $keys := include "tagbank.keysSecret" . }}
{{- if and $keys (not .Values.apiKeys.existingSecret) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "tagbank.metadata" (list . $keys "secrets") | nindent 2 }}
data:
  keys: {{ lookup "v1" "Secret" $namespace $keys | dig "data" "keys" (randAlphaNum 40 | b64enc) | quote }}
{{- end }}

{{- /* The certificates to generate, by the name of their Secret. */}}
{{- $wanted := dict }}
{{- $gateway := include "tagbank.gatewaySecret" . }}
{{- if and $gateway (not .Values.tls.gateway.existingSecret) }}
{{- $hosts := list "localhost" }}
{{- range list $name (include "tagbank.headless" (list . (include "tagbank.front" .))) }}
{{- $hosts = concat $hosts (list . (print . "." $namespace) (print . "." $namespace ".svc") (print . "." (include "tagbank.domain" $))) }}
{{- end }}
{{- $_ := set $wanted $gateway (dict "hosts" (concat $hosts .Values.tls.gateway.dnsNames) "addresses" (append .Values.tls.gateway.ipAddresses "127.0.0.1")) }}
{{- end }}
{{- $backend := include "tagbank.backendSecret" . }}
{{- if and $backend (not .Values.tls.backend.existingSecret) }}
{{- $_ := set $wanted $backend (dict "hosts" (list .Values.tls.backend.name) "addresses" list) }}
{{- end }}

{{- if $wanted }}
{{- /* No pod mounts the CA's key. It lets a certificate change while callers trust the same CA. */}}
{{- $ca := dict }}
{{- with (lookup "v1" "Secret" $namespace (print $name "-ca")).data }}
{{- $ca = buildCustomCert (get . "tls.crt") (get . "tls.key") }}
{{- else }}
{{- $ca = genCA (print $name " CA") (mul 30 365 | int) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "tagbank.metadata" (list . (print $name "-ca") "secrets") | nindent 2 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}

{{- $now := now | unixEpoch | int64 }}
{{- range $secret, $subject := $wanted }}
{{- $old := lookup "v1" "Secret" $namespace $secret }}
{{- $data := $old.data }}
{{- $inputs := list $subject $.Values.tls.days $ca.Cert | toJson | sha256sum }}
{{- $renewal := dig "metadata" "annotations" "tagbank/renew-after" "0" $old | int64 }}
{{- if or (ne $inputs (dig "metadata" "annotations" "tagbank/inputs" "" $old)) (ge $now $renewal) }}
{{- $new := genSignedCert $secret $subject.addresses $subject.hosts (int $.Values.tls.days) $ca }}
{{- $data = dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) "ca.crt" (b64enc $ca.Cert) }}
{{- $renewal = add $now (mul $.Values.tls.days 16 3600) }}{{/* 16 hours of each 24. */}}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "tagbank.metadata" (list $ $secret "secrets") | nindent 2 }}
  annotations:
    tagbank/inputs: {{ quote $inputs }}
    tagbank/renew-after: {{ quote $renewal }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- end }}
{{- end }}
