# Watches one new pod for ten seconds. A crash loop or a missing image rolls back at once.
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: pod-health
spec:
  acceptance:
    - plugin: pod-health
      params: {duration: 10s, maxRestarts: 0}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: pod-health
  annotations:
    rollcage.dev/policy: pod-health
spec:
  replicas: 4
  selector: {app: pod-health}
  template:
    metadata:
      labels: {app: pod-health}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
