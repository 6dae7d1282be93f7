{{- $name := include "tagbank.name" . }}
{{- $claim := include "tagbank.modelsClaim" . }}
{{- $models := .Values.models }}
{{- if and (not $claim) (or $models.published .Values.training.enabled) }}
{{- fail "training and models.published need a volume: set models.createClaim or models.existingClaim" }}
{{- end }}
{{- if and $models.createClaim $models.existingClaim }}
{{- fail "set only one of models.createClaim and models.existingClaim" }}
{{- end }}

{{- if $models.createClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "tagbank.metadata" (list . $claim "models") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ $models.accessMode }}]
  {{- with $models.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $models.size }}}
{{- end }}

{{- with .Values.training }}
{{- if .enabled }}
---
{{- /*
A CronJob, as a pattern for Jobs. A Job of the release's own could not be upgraded, and a rollback
would run it again, over the version that it made before.
*/}}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "tagbank.metadata" (list $ (print $name "-train") "train") | nindent 2 }}
spec:
  schedule: {{ .schedule | default "@yearly" | quote }}
  suspend: {{ empty .schedule }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    metadata:
      labels: {{- include "tagbank.selector" (list $ "train") | nindent 8 }}
    spec:
      {{- /* Bad data fails the same way twice. An eviction is not the Job's fault. */}}
      backoffLimit: 0
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget, status: "True"}]
      template:
        metadata:
          {{- include "tagbank.podMetadata" (list $ "train" .) | nindent 10 }}
        spec:
          {{- include "tagbank.podSpec" (list $ "train" .) | nindent 10 }}
          restartPolicy: Never
          containers:
            {{- $job := dict "fieldRef" (dict "fieldPath" "metadata.labels['batch.kubernetes.io/job-name']") }}
            {{- $env := append (dig "env" $.Values.pods.env .) (dict "name" "VERSION" "valueFrom" $job) }}
            - {{ include "tagbank.container" (list $ "train" (dict "resources" .resources "env" $env)) | indent 14 | trim }}
              args:
                - train
                - --out=/models/.versions/$(VERSION)
                - --cache=/models/.features
                {{- range .args }}
                - {{ quote . }}
                {{- end }}
              volumeMounts:
                - {name: models, mountPath: /models}
                - {name: data, mountPath: /data, readOnly: true}
          volumes:
            - name: models
              persistentVolumeClaim: {claimName: {{ quote $claim }}}
            - name: data
              persistentVolumeClaim:
                claimName: {{ required "training needs training.dataClaim" .dataClaim | quote }}
                readOnly: true
{{- end }}
{{- end }}

{{- if $models.published }}
{{- $own := dict "resources" (dict "requests" (dict "cpu" "100m" "memory" "256Mi") "limits" (dict "cpu" 1 "memory" "1Gi")) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tagbank.metadata" (list . (print $name "-publish") "publish") | nindent 2 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  template:
    metadata:
      {{- include "tagbank.podMetadata" (list . "publish" $own) | nindent 6 }}
    spec:
      {{- include "tagbank.podSpec" (list . "publish" $own) | nindent 6 }}
      restartPolicy: Never
      containers:
        {{- range $i, $model := keys $models.published | sortAlpha }}
        - {{ include "tagbank.container" (list $ (print "publish-" $i) $own) | indent 10 | trim }}
          args:
            - publish
            - /models/.versions/{{ get $models.published $model }}
            - --models=/models
            - --name={{ $model }}
          volumeMounts:
            - {name: models, mountPath: /models}
        {{- end }}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: {{ quote $claim }}}
{{- end }}
