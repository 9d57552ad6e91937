# Starts rollouts only in office hours in Paris, and not over the new year. The first rollout waits too.
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: window
spec:
  gates:
    - name: office-hours
      plugin: window
      params:
        timeZone: Europe/Paris
        allow:
          - {days: [Mon, Tue, Wed, Thu], from: "09:00", to: "17:00"}
          - {days: [Fri], from: "09:00", to: "12:00"}
        freeze:
          - {from: 2030-12-23, to: 2031-01-02, reason: holidays}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: window
  annotations:
    rollcage.dev/policy: window
spec:
  replicas: 2
  selector: {app: window}
  template:
    metadata:
      labels: {app: window}
    spec:
      containers:
        - name: app
          image: nginx:1.27
          readinessProbe:
            httpGet: {path: /, port: 80}
