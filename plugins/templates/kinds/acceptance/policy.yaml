apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: "{{name}}"
spec:
  acceptance:
    - name: steady
      plugin: "{{name}}"
      params: {steadySeconds: 30}
