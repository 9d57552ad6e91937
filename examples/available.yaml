# Starts one new pod, and goes on once it has been ready for minReadySeconds.
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: available
spec:
  acceptance: [{plugin: available}]
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: available
  annotations:
    rollcage.dev/policy: available
spec:
  replicas: 4
  minReadySeconds: 5
  selector: {app: available}
  template:
    metadata:
      labels: {app: available}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
