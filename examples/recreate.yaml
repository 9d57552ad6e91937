# Stops every old pod, runs a hook, then starts the new pods. It needs no policy.
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: recreate
spec:
  replicas: 3
  strategy:
    type: Recreate
    recreateParams:
      mid:
        failurePolicy: Abort
        execNewPod: {containerName: app, command: [echo, migrating]}
  selector: {app: recreate}
  template:
    metadata:
      labels: {app: recreate}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
