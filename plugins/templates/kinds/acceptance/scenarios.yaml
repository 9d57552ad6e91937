scenario: 1
name: steady pods are accepted after 30 seconds
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config: {replicas: 4}
expect:
  outcome: Complete
  duration: {atLeast: 30s}
  at: {29s: {new: 1}}
---
scenario: 1
name: a pod that has restarted is rejected
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config: {replicas: 4}
pods: {of: new, restarts: 1}
expect:
  outcome: Failed
  reason: Rejected
  message: has restarted
  end: {new: 0, old: 4}
