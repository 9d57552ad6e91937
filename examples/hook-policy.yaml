# Tries the pre hook up to five times, and only warns when the post hook fails.
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: hook-policy
spec:
  hookPolicy:
    plugin: hook-policy
    params: {backoff: 5s, maxAttempts: 5, ignorePostFailure: true}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: hook-policy
  annotations:
    rollcage.dev/policy: hook-policy
spec:
  replicas: 2
  strategy:
    type: Rolling
    rollingParams:
      pre:
        failurePolicy: Retry
        execNewPod: {containerName: app, command: [echo, migrating]}
      post:
        failurePolicy: Abort
        execNewPod: {containerName: app, command: ["false"]}
  selector: {app: hook-policy}
  template:
    metadata:
      labels: {app: hook-policy}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
