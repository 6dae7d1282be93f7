# Prometheus alert rules. docs/monitoring.md says what to do about each.
# Critical alerts need a person at once; warnings can wait for working hours.
groups:
  - name: tagbank
    rules:
      # Pods that are gone leave no `up` series, so a role is expected for an hour after it was
      # last seen. The last two terms allow a move between one process and four.
      - alert: TagbankRoleDown
        expr: |
          group by (namespace, release, role) (last_over_time(up{job=~"tagbank.*"}[1h]))
          unless on (namespace, release, role) up{job=~"tagbank.*"} == 1
          unless on (namespace, release) up{job=~"tagbank.*", role="all"} == 1
          unless on (namespace, release, role)
            label_replace(up{job=~"tagbank.*", role="gateway"} == 1, "role", "all", "", "")
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of role {{ $labels.role }} is up.

      # Callers' mistakes count on neither side, so they can neither raise nor hide this.
      - alert: TagbankCallsFailing
        expr: |
          sum by (namespace, release) (rate(tagbank_calls_total{method=~"Annotate|BatchAnnotate.*",
            code=~"UNAVAILABLE|INTERNAL|UNKNOWN|FAILED_PRECONDITION"}[5m]))
          / sum by (namespace, release) (rate(tagbank_calls_total{method=~"Annotate|BatchAnnotate.*",
            code=~"OK|UNAVAILABLE|INTERNAL|UNKNOWN|FAILED_PRECONDITION"}[5m])) > 0.05
          and sum by (namespace, release) (increase(tagbank_calls_total{
            method=~"Annotate|BatchAnnotate.*",
            code=~"UNAVAILABLE|INTERNAL|UNKNOWN|FAILED_PRECONDITION"}[5m])) >= 5
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $value | humanizePercentage }} of calls fail through no fault of the caller.'

      # A hang shows as neither an error nor a slow success: callers just give up.
      - alert: TagbankStalled
        expr: |
          min by (namespace, release, role, pod) (min_over_time(tagbank_calls_in_flight[5m])) > 0
          and sum by (namespace, release, role, pod) (
            rate(tagbank_calls_total{code=~"OK|INVALID_ARGUMENT|NOT_FOUND", method!="ListModels"}[5m])
          ) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.pod }} holds calls and answers none.'

      # Batches are left out, since their time depends on their size.
      - alert: TagbankCallsSlow
        expr: |
          histogram_quantile(0.95, sum by (namespace, release, le) (
            rate(tagbank_call_seconds_bucket{method="Annotate"}[5m]))) > 2.5
          and sum by (namespace, release) (
            increase(tagbank_call_seconds_count{method="Annotate"}[5m])) >= 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One Annotate call in twenty takes over {{ $value | printf "%.1f" }} s.

      # Callers choose their deadlines and their images' sizes, so those refusals are left out.
      - alert: TagbankOverloaded
        expr: |
          sum by (namespace, release) (rate(tagbank_refused_total{reason=~"calls|memory|queue"}[5m]))
          > 0.05 * sum by (namespace, release) (
            rate(tagbank_call_seconds_count{method="Extract"}[5m]))
          and sum by (namespace, release) (
            increase(tagbank_refused_total{reason=~"calls|memory|queue"}[5m])) >= 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | printf "%.1f" }} calls a second are refused for lack of room.'

      - alert: TagbankMemoryBudgetFull
        expr: |
          max by (namespace, release, role, pod) (
            avg_over_time(tagbank_memory_reserved_bytes[10m]) / tagbank_memory_budget_bytes) > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pod }} uses {{ $value | humanizePercentage }} of its memory budget.'

      # A rollout makes new pods, and so new series, which this does not count.
      - alert: TagbankRestarting
        expr: |
          max by (namespace, release, role, pod) (
            changes(process_start_time_seconds{job=~"tagbank.*"}[1h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pod }} restarted {{ $value }} times in an hour.'

      - alert: TagbankModelRefused
        expr: max by (namespace, release, model) (tagbank_model_broken) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The published version of model {{ $labels.model }} was refused.

      - alert: TagbankModelVersionsDiffer
        expr: |
          count by (namespace, release, model) (
            group by (namespace, release, model, digest) (tagbank_model_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Replicas use {{ $value }} versions of model {{ $labels.model }}.

      - alert: TagbankCertificateExpiring
        expr: |
          min by (namespace, release, use) (tagbank_certificate_expiry_seconds) - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.use }} certificate has under 14 days left.

      - alert: TagbankCertificateExpiring
        expr: |
          min by (namespace, release, use) (tagbank_certificate_expiry_seconds) - time() < 12 * 3600
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: A {{ $labels.use }} certificate has under 12 hours left, or has expired.

  # This reads hours of every label's series, so it runs less often.
  - name: tagbank-drift
    interval: 5m
    rules:
      # The same hours of the week are compared, since traffic differs by hour and by day.
      - alert: TagbankLabelDrift
        expr: |
          max by (namespace, release, model) (abs(
            sum by (namespace, release, model, label) (increase(tagbank_label_accepted_total[6h]))
            / ignoring (label) group_left ()
            (sum by (namespace, release, model) (increase(tagbank_annotations_total[6h])) >= 1000)
            -
            sum by (namespace, release, model, label) (
              increase(tagbank_label_accepted_total[6h] offset 1w))
            / ignoring (label) group_left ()
            (sum by (namespace, release, model) (
              increase(tagbank_annotations_total[6h] offset 1w)) >= 1000)
          )) > 0.2
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            A label of model {{ $labels.model }} gained or lost
            {{ $value | humanizePercentage }} of all pictures since last week.
