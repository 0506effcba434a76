image:
  # No image is published: build deploy/container/Dockerfile and push it to your registry.
  repository: secateur
  # The chart's appVersion if empty.
  tag: ""
  pullSecrets: []

# text or json.
logFormat: json

server:
  enabled: true
  # More than one needs postgres.secret.
  replicas: 1
  postgres:
    # A Secret whose key `url` is postgres://... If empty, the server keeps SQLite on a volume.
    secret: ""
    # A Secret with ca.pem and ca-key.pem, from `secateur server init`.
    pkiSecret: ""
  storage:
    size: 20Gi
    className: ""
  # Names by which browsers reach it, for its certificate.
  publicNames: []
  # A kubernetes.io/tls Secret to show to browsers in its place.
  tlsSecret: ""
  service:
    # Whatever stands in front of port 7430 must pass TCP through.
    type: ClusterIP
    annotations: {}
  args: []
  env: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  # More fields of the pod, such as nodeSelector or affinity.
  pod: {}

# For the pool and the sidecar alike.
agent:
  # HOST:PORT; this release's server if empty.
  join: ""
  # A Secret whose key `token` is from `secateur tokens create`.
  tokenSecret: secateur-join
  labels: {}
  # NAME: URL
  upstreams: {}
  # The host's file (docs/host-file.md), such as `callers: {team: x-team}`.
  config: {}
  args: []
  env: []
  resources:
    requests: { cpu: 50m, memory: 64Mi }

# Agents behind one Service, for any pod to use.
pool:
  enabled: false
  replicas: 2
  # Requests carry API keys: name a kubernetes.io/tls Secret, or set plaintext on a trusted network.
  tlsSecret: ""
  plaintext: false
  storage:
    size: 2Gi
    className: ""
  pod: {}

# A Job with an agent of its own beside it, on the pod's loopback.
sidecar:
  enabled: false
  # The Job's container, with at least an image. It is given the agent's base URLs.
  container: {}
  pod: {}
