apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: "{{name}}"
spec:
  hookPolicy:
    plugin: "{{name}}"
    params: {attempts: 3}
