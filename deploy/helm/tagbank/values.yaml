# docs/kubernetes.md explains how these fit together.

image:
  # Built from deploy/Containerfile, and pushed to where your nodes can pull it.
  repository: tagbank
  tag: ""  # Default: the chart's appVersion.
  digest: ""  # sha256:..., which wins over the tag.
  pullPolicy: IfNotPresent
  pullSecrets: []  # Names of Secrets.

# One Deployment that runs all four services, set by roles.all, instead of one for each.
allInOne: false

# Threads follow a role's CPU limit, and the budget for images in flight its memory limit.
# With autoscaling on, `replicas` is the least number. `args` are more flags for `tagbank serve`.
# A role also takes env, podAnnotations, podLabels, nodeSelector, tolerations, affinity and
# priorityClassName, each in place of the one under `pods`.
roles:
  gateway:
    replicas: 2
    autoscaling: {enabled: true, maxReplicas: 4, cpuPercent: 70}
    resources:
      requests: {cpu: 250m, memory: 512Mi}
      limits: {cpu: 2, memory: 1Gi}
    args: []
  features:
    replicas: 2
    autoscaling: {enabled: true, maxReplicas: 8, cpuPercent: 70}
    resources:
      requests: {cpu: 2, memory: 2Gi}
      limits: {cpu: 2, memory: 2Gi}
    args: []
  classifier:
    replicas: 2
    autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 70}
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {cpu: 1, memory: 1Gi}
    args: []
  reasoner:
    replicas: 2
    autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 70}
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {cpu: 1, memory: 1Gi}
    args: []
  all:
    replicas: 1
    autoscaling: {enabled: false, maxReplicas: 8, cpuPercent: 70}
    resources:
      requests: {cpu: 1, memory: 2Gi}
      limits: {cpu: 2, memory: 2Gi}
    args: []

# For every pod, those of Jobs included.
pods:
  env: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # The user, group and fsGroup. null leaves them to the cluster, as OpenShift wants.
  user: 65532

logLevel: info

# What callers connect to.
service:
  type: ClusterIP
  port: 50051  # gRPC.
  httpPort: 8051  # HTTP and the page.
  annotations: {}

cluster:
  domain: cluster.local
  # How long its DNS may give an old answer. A rollout waits for new pods to become known.
  dnsCacheSeconds: 30
  listenHost: 0.0.0.0  # "[::]" where pods have only IPv6.

# Callers reconnect this often, and so find new replicas.
maxConnectionAgeSeconds: 30
# How long a stopping pod goes on serving. Its grace period follows from this.
drainDelaySeconds: 10

# Secrets that you do not name are generated, and kept by `helm upgrade`. Where the chart is
# rendered away from the cluster (Argo CD, `helm template`), name all three.
apiKeys:
  existingSecret: ""  # With an entry `keys`: a key a line, of 16 characters or more.
tls:
  days: 3650  # The life of a generated certificate. An upgrade in its last third renews it.
  gateway:
    existingSecret: ""  # With tls.crt and tls.key.
    # More names and addresses for the generated certificate.
    dnsNames: []
    ipAddresses: []
  backend:
    # With tls.crt, tls.key and ca.crt; for both server and client use. The backends admit every
    # certificate from that CA.
    existingSecret: ""
    name: tagbank-backend  # A DNS name in the certificate. It need not resolve.

insecure:
  allowCallsWithoutKey: false
  # With no key, HTTP answers only to the Service's names and these, such as an Ingress's.
  httpHosts: []
  # For when a proxy or mesh in front ends TLS. Keys and pictures then reach the pod unencrypted.
  allowPlaintextCalls: false
  # For a mesh that does mutual TLS itself.
  allowPlaintextUnauthenticatedBackends: false

# Lists of NetworkPolicy peers. An empty list admits nobody.
networkPolicy:
  enabled: true
  callers:
    - podSelector: {}  # This namespace.
  scrapers:
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app.kubernetes.io/name: prometheus}

monitoring:
  # auto: if the cluster has the Prometheus Operator's resource of that kind.
  serviceMonitor: auto
  prometheusRule: auto
  interval: 30s
  labels: {}  # Those by which your Prometheus selects the two.
  dashboards:
    enabled: true
    labels: {grafana_dashboard: "1"}  # Those by which Grafana's sidecar finds the ConfigMap.
    annotations: {}

# Without a volume, only the image's `default` and `accurate` are served.
models:
  existingClaim: ""
  # Or have the chart make a claim, which outlives the release.
  createClaim: false
  storageClass: ""
  size: 10Gi
  accessMode: ReadWriteMany  # ReadWriteOnce does only if all pods are on one node.
  # The version to serve under each name, as in `pets: pets-v2`. A version is the name of the
  # training Job that made it.
  published: {}

# A pattern for training Jobs: kubectl create job VERSION --from=cronjob/NAME-train
training:
  enabled: false
  dataClaim: ""  # Mounted read-only at /data.
  args: [/data]  # For `tagbank train`, less --out and --cache.
  schedule: ""  # Also train on this cron schedule. Nothing is published by itself.
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {cpu: 4, memory: 4Gi}

# Patterns for Indexed Jobs, which spread a photo library over pods. See docs/libraries.md.
# kubectl create job JOB --from=cronjob/NAME-annotate
library:
  photosClaim: ""  # Mounted at /photos, read-only unless the format is xmp.
  folder: ""  # A folder on it. Default: all of it.
  resultsClaim: ""  # Gets a file for each shard: NAME-I-of-SHARDS.EXTENSION.
  shards: 8
  parallelism: 8  # The most pods at a time.
  resources:
    requests: {cpu: 2, memory: 2Gi}
    limits: {cpu: 2, memory: 2Gi}
  annotate:
    enabled: false
    name: labels  # A Job resumes the files of this name. Change it with the model or the settings.
    format: jsonl  # Or csv, or xmp.
    model: ""  # A name in models.published. Default: the image's default model.
    cache: false  # Share training's feature cache, on the models' volume.
    args: []  # More flags for `tagbank annotate`.
    schedule: ""  # Also run on this cron schedule, to take in new photos.
  extract:
    enabled: false
    name: features
    features: [embedding]
    args: []
    schedule: ""
