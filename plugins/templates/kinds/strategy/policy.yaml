apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: "{{name}}"
spec:
  strategy:
    plugin: "{{name}}"
    params: {batch: 2}
