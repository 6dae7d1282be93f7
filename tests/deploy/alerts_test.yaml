# Cases for `promtool test rules`. In each, release `a` has the trouble, and the other releases
# have something like it that must wake nobody.
rule_files: [../../deploy/helm/tagbank/files/alerts.yaml]
evaluation_interval: 5m  # The last case covers eight days.
tests:
  - name: a role is down when its replicas are dead or gone
    interval: 1m
    input_series:
      - {series: 'up{job="tagbank", release="a", role="features", pod="p1"}', values: 1x9 0x20}
      - {series: 'up{job="tagbank", release="a", role="reasoner", pod="p2"}', values: 1x9 stale}
      - {series: 'up{job="tagbank", release="a", role="gateway", pod="p3"}', values: 1x30}
      - {series: 'up{job="tagbank", release="one-left", role="features", pod="p1"}', values: 0x30}
      - {series: 'up{job="tagbank", release="one-left", role="features", pod="p2"}', values: 1x30}
      - {series: 'up{job="tagbank", release="merged", role="features"}', values: 1x9 stale}
      - {series: 'up{job="tagbank", release="merged", role="all"}', values: _x10 1x20}
      - {series: 'up{job="tagbank", release="split", role="all"}', values: 1x9 stale}
      - {series: 'up{job="tagbank", release="split", role="gateway"}', values: _x10 1x20}
      - {series: 'up{job="other", release="not-ours", role="gateway"}', values: 0x30}
    alert_rule_test:
      - {alertname: TagbankRoleDown, eval_time: 13m}
      - alertname: TagbankRoleDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, release: a, role: features}
            exp_annotations: {summary: No replica of role features is up.}
          - exp_labels: {severity: critical, release: a, role: reasoner}
            exp_annotations: {summary: No replica of role reasoner is up.}

  - name: only the service's own faults count as failing
    interval: 1m
    input_series:
      - {series: 'tagbank_calls_total{release="a", method="Annotate", code="OK"}', values: 0+90x30}
      - {series: 'tagbank_calls_total{release="a", method="BatchAnnotate", code="UNAVAILABLE"}', values: 0+10x30}
      - {series: 'tagbank_calls_total{release="a", method="Annotate", code="UNAUTHENTICATED"}', values: 0+9000x30}
      - {series: 'tagbank_calls_total{release="callers", method="Annotate", code="INVALID_ARGUMENT"}', values: 0+90x30}
      - {series: 'tagbank_calls_total{release="callers", method="Annotate", code="DEADLINE_EXCEEDED"}', values: 0+90x30}
      - {series: 'tagbank_calls_total{release="retried", method="Annotate", code="OK"}', values: 0+90x30}
      - {series: 'tagbank_calls_total{release="retried", method="Extract", code="UNAVAILABLE"}', values: 0+90x30}
      - {series: 'tagbank_calls_total{release="few", method="Annotate", code="INTERNAL"}', values: 0+0.5x30}
      - {series: 'tagbank_calls_total{release="rare", method="Annotate", code="OK"}', values: 0+900x30}
      - {series: 'tagbank_calls_total{release="rare", method="Annotate", code="INTERNAL"}', values: 0+10x30}
      - {series: 'tagbank_calls_total{release="burst", method="Annotate", code="UNAVAILABLE"}', values: 0x15 900x15}
      - {series: 'tagbank_calls_total{release="idle", method="Annotate", code="INTERNAL"}', values: 7x30}
    alert_rule_test:
      - {alertname: TagbankCallsFailing, eval_time: 8m}
      - alertname: TagbankCallsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, release: a}
            exp_annotations: {summary: 10% of calls fail through no fault of the caller.}

  - name: a replica that holds calls and answers none has stalled
    interval: 1m
    input_series:
      - {series: 'tagbank_calls_in_flight{release="a", pod="p1"}', values: 8x30}
      - {series: 'tagbank_calls_total{release="a", pod="p1", code="OK"}', values: 50x30}
      - {series: 'tagbank_calls_total{release="a", pod="p1", code="DEADLINE_EXCEEDED"}', values: 0+9x30}
      - {series: 'tagbank_calls_total{release="a", pod="p1", method="ListModels", code="OK"}', values: 0+9x30}
      - {series: 'tagbank_calls_in_flight{release="bad-images"}', values: 8x30}
      - {series: 'tagbank_calls_total{release="bad-images", code="OK"}', values: 0x30}
      - {series: 'tagbank_calls_total{release="bad-images", code="INVALID_ARGUMENT"}', values: 0+9x30}
      - {series: 'tagbank_calls_in_flight{release="idle"}', values: 0x30}
      - {series: 'tagbank_calls_total{release="idle", code="OK"}', values: 50x30}
    alert_rule_test:
      - {alertname: TagbankStalled, eval_time: 8m}
      - alertname: TagbankStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, release: a, pod: p1}
            exp_annotations: {summary: p1 holds calls and answers none.}

  - name: slow calls, but neither batches nor a few large pictures
    interval: 1m
    input_series:
      - {series: 'tagbank_call_seconds_bucket{release="a", method="Annotate", le="1"}', values: 0+90x30}
      - {series: 'tagbank_call_seconds_bucket{release="a", method="Annotate", le="5"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_bucket{release="a", method="Annotate", le="+Inf"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_count{release="a", method="Annotate"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_bucket{release="few", method="Annotate", le="5"}', values: 0+1x30}
      - {series: 'tagbank_call_seconds_bucket{release="few", method="Annotate", le="+Inf"}', values: 0+1x30}
      - {series: 'tagbank_call_seconds_count{release="few", method="Annotate"}', values: 0+1x30}
      - {series: 'tagbank_call_seconds_bucket{release="batch", method="BatchAnnotate", le="5"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_bucket{release="batch", method="BatchAnnotate", le="+Inf"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_count{release="batch", method="BatchAnnotate"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_bucket{release="fast", method="Annotate", le="1"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_bucket{release="fast", method="Annotate", le="+Inf"}', values: 0+100x30}
      - {series: 'tagbank_call_seconds_count{release="fast", method="Annotate"}', values: 0+100x30}
    alert_rule_test:
      - {alertname: TagbankCallsSlow, eval_time: 10m}
      - alertname: TagbankCallsSlow
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, release: a}
            exp_annotations: {summary: One Annotate call in twenty takes over 3.0 s.}

  - name: sustained refusals, but not for callers' deadlines or oversized images
    interval: 1m
    input_series:
      - {series: 'tagbank_refused_total{release="a", reason="queue"}', values: 0+120x30}
      - {series: 'tagbank_call_seconds_count{release="a", method="Extract"}', values: 0+900x30}
      - {series: 'tagbank_refused_total{release="callers", reason="deadline"}', values: 0+120x30}
      - {series: 'tagbank_refused_total{release="callers", reason="size"}', values: 0+120x30}
      - {series: 'tagbank_call_seconds_count{release="callers", method="Extract"}', values: 0+900x30}
      - {series: 'tagbank_refused_total{release="rare", reason="queue"}', values: 0+9x30}
      - {series: 'tagbank_call_seconds_count{release="rare", method="Extract"}', values: 0+900x30}
      - {series: 'tagbank_refused_total{release="few", reason="memory"}', values: 0+1x30}
      - {series: 'tagbank_call_seconds_count{release="few", method="Extract"}', values: 0x30}
    alert_rule_test:
      - {alertname: TagbankOverloaded, eval_time: 10m}
      - alertname: TagbankOverloaded
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, release: a}
            exp_annotations: {summary: 2.0 calls a second are refused for lack of room.}

  - name: a full memory budget, but not one huge picture
    interval: 1m
    input_series:
      - {series: 'tagbank_memory_reserved_bytes{release="a", pod="p1"}', values: 90x30}
      - {series: 'tagbank_memory_budget_bytes{release="a", pod="p1"}', values: 100x30}
      - {series: 'tagbank_memory_reserved_bytes{release="spike"}', values: 0x18 100 100 0x9}
      - {series: 'tagbank_memory_budget_bytes{release="spike"}', values: 100x30}
    alert_rule_test:
      - {alertname: TagbankMemoryBudgetFull, eval_time: 10m}
      - alertname: TagbankMemoryBudgetFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, release: a, pod: p1}
            exp_annotations: {summary: p1 uses 90% of its memory budget.}

  - name: restarts, but not a rollout
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="tagbank", release="a", pod="p1"}', values: 1x4 2x4 3x4 4x9}
      - {series: 'process_start_time_seconds{job="tagbank", release="rollout", pod="p1"}', values: 1x4 2x4}
      - {series: 'process_start_time_seconds{job="tagbank", release="rollout", pod="p2"}', values: _x10 3x4}
      - {series: 'process_start_time_seconds{job="tagbank", release="rollout", pod="p3"}', values: _x15 4x9}
      - {series: 'process_start_time_seconds{job="other", release="not-ours"}', values: 1+1x20}
    alert_rule_test:
      - {alertname: TagbankRestarting, eval_time: 12m}
      - alertname: TagbankRestarting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, release: a, pod: p1}
            exp_annotations: {summary: p1 restarted 3 times in an hour.}

  - name: a refused model, but not one that was being copied
    interval: 1m
    input_series:
      - {series: 'tagbank_model_broken{release="a", model="pets", pod="p1"}', values: 1x10}
      - {series: 'tagbank_model_broken{release="a", model="pets", pod="p2"}', values: 0x10}
      - {series: 'tagbank_model_broken{release="a", model="default", pod="p1"}', values: 0x10}
      - {series: 'tagbank_model_broken{release="copying", model="pets"}', values: 0x8 1 1}
    alert_rule_test:
      - {alertname: TagbankModelRefused, eval_time: 3m}
      - alertname: TagbankModelRefused
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, release: a, model: pets}
            exp_annotations: {summary: The published version of model pets was refused.}

  - name: versions that differ for long, but not during a change
    interval: 1m
    input_series:
      - {series: 'tagbank_model_info{release="a", model="pets", digest="old", pod="p1"}', values: 1x20}
      - {series: 'tagbank_model_info{release="a", model="pets", digest="new", pod="p2"}', values: 1x20}
      - {series: 'tagbank_model_info{release="a", model="default", digest="x", pod="p1"}', values: 1x20}
      - {series: 'tagbank_model_info{release="a", model="default", digest="x", pod="p2"}', values: 1x20}
      - {series: 'tagbank_model_info{release="change", model="pets", digest="old", pod="p1"}', values: 1x20}
      - {series: 'tagbank_model_info{release="change", model="pets", digest="new", pod="p2"}', values: _x18 1x2}
    alert_rule_test:
      - {alertname: TagbankModelVersionsDiffer, eval_time: 10m}
      - alertname: TagbankModelVersionsDiffer
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, release: a, model: pets}
            exp_annotations: {summary: Replicas use 2 versions of model pets.}

  - name: certificates with ten days and with an hour left, but not with thirty days
    interval: 1m
    input_series:
      - {series: 'tagbank_certificate_expiry_seconds{release="a", use="server"}', values: 864000x20}
      - {series: 'tagbank_certificate_expiry_seconds{release="a", use="backend"}', values: 3600x20}
      - {series: 'tagbank_certificate_expiry_seconds{release="renewed", use="server"}', values: 3600x9 2592000x10}
    alert_rule_test:
      - {alertname: TagbankCertificateExpiring, eval_time: 9m}
      - alertname: TagbankCertificateExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, release: a, use: server}
            exp_annotations: {summary: A server certificate has under 14 days left.}
          - exp_labels: {severity: warning, release: a, use: backend}
            exp_annotations: {summary: A backend certificate has under 14 days left.}
          - exp_labels: {severity: critical, release: a, use: backend}
            exp_annotations: {summary: 'A backend certificate has under 12 hours left, or has expired.'}

  - name: drift, but not more traffic of the same kind, few pictures or a new model
    interval: 1h
    input_series:
      - {series: 'tagbank_annotations_total{release="a", model="m"}', values: 0+1000x190}
      - {series: 'tagbank_label_accepted_total{release="a", model="m", label="cat"}', values: 0+500x180 90200+200x9}
      - {series: 'tagbank_label_accepted_total{release="a", model="m", label="dog"}', values: 0+100x190}
      - {series: 'tagbank_annotations_total{release="busier", model="m"}', values: 0+1000x180 189000+9000x9}
      - {series: 'tagbank_label_accepted_total{release="busier", model="m", label="cat"}', values: 0+500x180 94500+4500x9}
      - {series: 'tagbank_annotations_total{release="few", model="m"}', values: 0+10x190}
      - {series: 'tagbank_label_accepted_total{release="few", model="m", label="cat"}', values: 0+9x180 1620x9}
      - {series: 'tagbank_annotations_total{release="new", model="m"}', values: _x170 0+1000x20}
      - {series: 'tagbank_label_accepted_total{release="new", model="m", label="cat"}', values: _x170 0+900x20}
    alert_rule_test:
      - {alertname: TagbankLabelDrift, eval_time: 180h}
      - alertname: TagbankLabelDrift
        eval_time: 189h
        exp_alerts:
          - exp_labels: {severity: warning, release: a, model: m}
            exp_annotations: {summary: A label of model m gained or lost 30% of all pictures since last week.}
