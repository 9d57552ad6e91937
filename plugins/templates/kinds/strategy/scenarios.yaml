scenario: 1
name: pods are replaced two at a time, although the budget allows more
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config:
  replicas: 6
  strategy: {rollingParams: {maxSurge: 100%, maxUnavailable: 0}}
expect:
  outcome: Complete
  at: {0s: {new: 2, old: 6}, 1s: {new: 4, old: 4}, 2s: {new: 6, old: 2}}
  fewestAvailable: 6
---
scenario: 1
name: a broken image gets no further than the first batch
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config:
  replicas: 6
  strategy: {rollingParams: {maxSurge: 100%, maxUnavailable: 0, timeoutSeconds: 60}}
pods: {of: new, fault: ImagePull}
expect:
  outcome: Failed
  reason: TimedOut
  resizes: n2 n0
---
scenario: 1
name: a batch of 0 is refused before anything changes
plugins: {"{{name}}": "{{name}}.wasm"}
policy: {strategy: {plugin: "{{name}}", params: {batch: 0}}}
config: {replicas: 6}
expect:
  message: params.batch
  mostPods: 6
---
scenario: 1
name: under Recreate the old pods go first
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config: {replicas: 4, strategy: {type: Recreate}}
expect:
  outcome: Complete
  resizes: o0 n2 n4
