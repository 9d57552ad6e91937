# Starts one new pod, and gives up if its containers are not ready within two minutes.
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: first-pod
spec:
  acceptance: [{plugin: first-pod, params: {timeout: 2m}}]
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: first-pod
  annotations:
    rollcage.dev/policy: first-pod
spec:
  replicas: 4
  selector: {app: first-pod}
  template:
    metadata:
      labels: {app: first-pod}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
