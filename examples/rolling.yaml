# Replaces pods within a budget: here from 7 available to 10 in all. It needs no policy.
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: rolling
spec:
  replicas: 8
  strategy:
    type: Rolling
    rollingParams: {maxSurge: 25%, maxUnavailable: 1, timeoutSeconds: 120}
  selector: {app: rolling}
  template:
    metadata:
      labels: {app: rolling}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
