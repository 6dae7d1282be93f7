{{/*
What all pods share. Each takes (list $ COMPONENT SETTINGS), where SETTINGS are a role's values or
the like, whose entries replace those of .Values.pods.
*/}}

{{- define "tagbank.podMetadata" -}}
{{- $ := first . }}{{ $own := last . -}}
labels:
  {{- $selector := include "tagbank.selector" (list $ (index . 1)) | fromYaml }}
  {{- merge $selector (dig "podLabels" ($.Values.pods.podLabels | default dict) $own) | toYaml | nindent 2 }}
{{- with dig "podAnnotations" $.Values.pods.podAnnotations $own }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "tagbank.podSpec" -}}
{{- $ := first . }}{{ $own := last . -}}
automountServiceAccountToken: false
{{- /* A Service called tagbank would fill the environment with TAGBANK_ variables. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  {{- with $.Values.pods.user }}
  runAsUser: {{ int64 . }}
  runAsGroup: {{ int64 . }}
  fsGroup: {{ int64 . }}
  fsGroupChangePolicy: OnRootMismatch
  {{- end }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with dig $field (get $.Values.pods $field) $own }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "tagbank.container" -}}
{{- $ := first . }}{{ $own := last . }}{{ $image := $.Values.image -}}
name: {{ index . 1 }}
{{- if $image.digest }}
image: "{{ $image.repository }}@{{ $image.digest }}"
{{- else }}
image: "{{ $image.repository }}:{{ $image.tag | default $.Chart.AppVersion }}"
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{- toYaml $own.resources | nindent 2 }}
{{- with dig "env" $.Values.pods.env $own }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
