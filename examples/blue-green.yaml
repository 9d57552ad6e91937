# Brings the new side up behind blue-green-preview, and switches the Service blue-green to it once approved.
# Change the image to see it, then run: rollcage promote blue-green
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: blue-green
spec:
  strategy:
    plugin: blue-green
    params: {approve: true, scaleDownDelay: 30s, watch: [health]}
  budget: {maxSurge: 100%, maxUnavailable: 0}
  acceptance:
    - {name: health, plugin: pod-health}
  traffic: {stableService: "${name}", newService: "${name}-preview"}
---
apiVersion: v1
kind: Service
metadata:
  name: blue-green
  annotations:
    rollcage.dev/managed-by: blue-green
spec:
  selector: {app: blue-green}
  ports: [{port: 80}]
---
apiVersion: v1
kind: Service
metadata:
  name: blue-green-preview
  annotations:
    rollcage.dev/managed-by: blue-green
spec:
  selector: {app: blue-green}
  ports: [{port: 80}]
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: blue-green
  annotations:
    rollcage.dev/policy: blue-green
spec:
  replicas: 3
  selector: {app: blue-green}
  template:
    metadata:
      labels: {app: blue-green}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
