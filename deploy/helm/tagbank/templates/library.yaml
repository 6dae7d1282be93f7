{{- with $library := .Values.library }}
{{- $claim := include "tagbank.modelsClaim" $ }}
{{- /* A CronJob's name has at most 52 characters. */}}
{{- $name := include "tagbank.name" $ }}
{{- if gt (len $name) 43 }}
{{- $name = printf "%s-%s" ($name | trunc 34 | trimAll "-") (sha256sum $name | trunc 8) }}
{{- end }}
{{- range $command := list "annotate" "extract" }}
{{- $own := get $library $command }}
{{- if $own.enabled }}
{{- if and (not $claim) (or $own.model $own.cache) }}
{{- fail "library.annotate.model and cache need a volume: set models.createClaim or models.existingClaim" }}
{{- end }}
{{- $xmp := eq ($own.format | default "") "xmp" }}
{{- $extension := ternary "jsonl" ($own.format | default "npy") $xmp }}
---
{{- /* A pattern for Jobs, as training's is. */}}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "tagbank.metadata" (list $ (print $name "-" $command) $command) | nindent 2 }}
spec:
  schedule: {{ $own.schedule | default "@yearly" | quote }}
  suspend: {{ empty $own.schedule }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    metadata:
      labels: {{- include "tagbank.selector" (list $ $command) | nindent 8 }}
    spec:
      completionMode: Indexed
      completions: {{ $library.shards }}
      parallelism: {{ min $library.parallelism $library.shards }}
      {{- /* A shard that fails leaves the others to finish. An eviction is not its fault. */}}
      backoffLimitPerIndex: 2
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget, status: "True"}]
      template:
        metadata:
          {{- include "tagbank.podMetadata" (list $ $command $library) | nindent 10 }}
        spec:
          {{- include "tagbank.podSpec" (list $ $command $library) | nindent 10 }}
          restartPolicy: Never
          containers:
            {{- $index := dict "fieldRef" (dict "fieldPath" "metadata.annotations['batch.kubernetes.io/job-completion-index']") }}
            {{- $env := append (dig "env" $.Values.pods.env $library) (dict "name" "SHARD" "valueFrom" $index) }}
            - {{ include "tagbank.container" (list $ $command (dict "resources" $library.resources "env" $env)) | indent 14 | trim }}
              args:
                - {{ $command }}
                - {{ clean (print "/photos/" $library.folder) | quote }}
                - --shard=$(SHARD)/{{ $library.shards }}
                - --out=/results/{{ $own.name }}-$(SHARD)-of-{{ $library.shards }}.{{ $extension }}
                - --skip-broken
                {{- with $own.format }}
                - --format={{ . }}
                {{- end }}
                {{- with $own.model }}
                - --model=/models/{{ . }}
                {{- end }}
                {{- if $own.cache }}
                - --cache=/models/.features
                {{- end }}
                {{- with $own.features }}
                - --features={{ join "," . }}
                {{- end }}
                {{- range $own.args }}
                - {{ quote . }}
                {{- end }}
              volumeMounts:
                - {name: photos, mountPath: /photos, readOnly: {{ not $xmp }}}
                - {name: results, mountPath: /results}
                {{- if $claim }}
                - {name: models, mountPath: /models, readOnly: {{ not $own.cache }}}
                {{- end }}
          volumes:
            - name: photos
              persistentVolumeClaim:
                claimName: {{ required "a library Job needs library.photosClaim" $library.photosClaim | quote }}
                readOnly: {{ not $xmp }}
            - name: results
              persistentVolumeClaim:
                claimName: {{ required "a library Job needs library.resultsClaim" $library.resultsClaim | quote }}
            {{- if $claim }}
            - name: models
              persistentVolumeClaim: {claimName: {{ quote $claim }}}
            {{- end }}
{{- end }}
{{- end }}
{{- end }}
