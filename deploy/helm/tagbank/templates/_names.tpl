{{/*
The start of every name. It begins with "tagbank", as the alerts expect of a Prometheus job, and is
a DNS label of at most 45 characters, which leaves room for each suffix. A release name that had to
be changed for that gets a hash, so that two releases stay apart.
*/}}
{{- define "tagbank.name" -}}
{{- $name := printf "tagbank-%s" .Release.Name -}}
{{- if hasPrefix "tagbank" .Release.Name }}{{ $name = .Release.Name }}{{ end -}}
{{- if or (gt (len $name) 45) (contains "." $name) -}}
{{- $name = printf "%s-%s" ($name | replace "." "-" | trunc 36 | trimAll "-") (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{/* The role that callers reach, those behind it, and both, separated by spaces. */}}
{{- define "tagbank.front" }}{{ ternary "all" "gateway" .Values.allInOne }}{{ end }}
{{- define "tagbank.backends" }}{{ if not .Values.allInOne }}features classifier reasoner{{ end }}{{ end }}
{{- define "tagbank.roles" }}{{ include "tagbank.front" . }} {{ include "tagbank.backends" . }}{{ end }}

{{/* Of (list $ ROLE): its headless Service, whose name at the front does not depend on allInOne. */}}
{{- define "tagbank.headless" -}}
{{- $ := first . }}{{ $role := last . -}}
{{ include "tagbank.name" $ }}-{{ ternary "headless" $role (eq $role (include "tagbank.front" $)) }}
{{- end }}

{{- define "tagbank.domain" }}{{ .Release.Namespace }}.svc.{{ .Values.cluster.domain }}{{ end }}
{{- define "tagbank.grpcPort" }}50051{{ end }}
{{- define "tagbank.httpPort" }}8051{{ end }}
{{- define "tagbank.adminPort" }}9090{{ end }}

{{- define "tagbank.releaseSelector" -}}
app.kubernetes.io/name: tagbank
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Of (list $ COMPONENT). */}}
{{- define "tagbank.selector" -}}
{{ include "tagbank.releaseSelector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Of (list $ NAME COMPONENT): the fields of `metadata`, ending inside its labels. */}}
{{- define "tagbank.metadata" -}}
{{- $ := first . -}}
name: {{ index . 1 }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "tagbank.selector" (list $ (last .)) | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{/* Each of these is empty if the release does without the thing. */}}
{{- define "tagbank.keysSecret" -}}
{{- if not .Values.insecure.allowCallsWithoutKey -}}
{{ .Values.apiKeys.existingSecret | default (printf "%s-api-keys" (include "tagbank.name" .)) }}
{{- end -}}
{{- end }}

{{- define "tagbank.gatewaySecret" -}}
{{- if not .Values.insecure.allowPlaintextCalls -}}
{{ .Values.tls.gateway.existingSecret | default (printf "%s-gateway-tls" (include "tagbank.name" .)) }}
{{- end -}}
{{- end }}

{{- define "tagbank.backendSecret" -}}
{{- if not (or .Values.allInOne .Values.insecure.allowPlaintextUnauthenticatedBackends) -}}
{{ .Values.tls.backend.existingSecret | default (printf "%s-backend-tls" (include "tagbank.name" .)) }}
{{- end -}}
{{- end }}

{{- define "tagbank.modelsClaim" -}}
{{- if .Values.models.existingClaim }}{{ .Values.models.existingClaim }}
{{- else if .Values.models.createClaim }}{{ include "tagbank.name" . }}-models
{{- end -}}
{{- end }}

{{/* Of (list $ KIND): not empty if that resource of the Prometheus Operator is wanted. */}}
{{- define "tagbank.monitors" -}}
{{- $ := first . }}{{ $kind := last . -}}
{{- $wish := get $.Values.monitoring (untitle $kind) | toString -}}
{{- $known := $.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" $kind) -}}
{{- if or (eq $wish "true") (and (eq $wish "auto") $known) }}yes{{ end -}}
{{- end }}
