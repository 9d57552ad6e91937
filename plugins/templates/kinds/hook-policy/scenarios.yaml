scenario: 1
name: an evicted hook is tried again
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config:
  replicas: 2
  strategy:
    rollingParams:
      pre: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}
hooks:
  pre: [{fault: Evicted}, {exit: 0}]
expect:
  outcome: Complete
  hooks: [pre, pre]
---
scenario: 1
name: but only three times in all
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config:
  replicas: 2
  strategy:
    rollingParams:
      pre: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}
hooks:
  pre: {fault: Evicted}
expect:
  outcome: Failed
  hooks: [pre, pre, pre]
---
scenario: 1
name: a hook that fails by itself follows its failure policy
plugins: {"{{name}}": "{{name}}.wasm"}
policy: policy.yaml
config:
  replicas: 2
  strategy:
    rollingParams:
      pre: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}
hooks:
  pre: {exit: 1}
expect:
  outcome: Failed
  hooks: [pre]
