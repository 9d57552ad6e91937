# Starts the new revision at full size, takes the old one to zero, and then deletes it.
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: basic
spec:
  strategy: {plugin: basic}
  budget: {maxSurge: 100%}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: basic
  annotations:
    rollcage.dev/policy: basic
spec:
  replicas: 3
  revisionHistoryLimit: 0
  selector: {app: basic}
  template:
    metadata:
      labels: {app: basic}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
