# For `rollcage run --metric-sources`. It is a file for the host, not a Kubernetes object.
version: 1
sources:
  - name: prometheus
    url: http://127.0.0.1:9090
    namespaces: [default]
