scenario: 1
name: Abort fails the rollout
config:
  replicas: 1
  strategy:
    rollingParams: {pre: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}}
hooks: {pre: {exit: 3}}
expect: {reason: HookFailed, hooks: [pre]}
---
scenario: 1
name: Ignore goes on
config:
  replicas: 1
  strategy:
    rollingParams: {pre: {failurePolicy: Ignore, execNewPod: {containerName: app, command: [migrate]}}}
hooks: {pre: {fault: Deleted}}
expect: {outcome: Complete, hooks: [pre]}
---
scenario: 1
name: Retry doubles its delay up to the most
config:
  replicas: 1
  strategy:
    rollingParams: {pre: {failurePolicy: Retry, execNewPod: {containerName: app, command: [migrate]}}}
policy: {hookPolicy: {plugin: hook-policy, params: {backoff: 10s, maxBackoff: 30s}}}
hooks: {pre: [{exit: 1}, {fault: Evicted}, {exit: 1}, {exit: 0}]}
expect:
  outcome: Complete
  hooks: [pre, pre, pre, pre]
  says: [again in 10s, again in 20s, again in 30s]
  duration: 65s
---
scenario: 1
name: maxAttempts ends the retries
config:
  replicas: 1
  strategy:
    rollingParams: {pre: {failurePolicy: Retry, execNewPod: {containerName: app, command: [migrate]}}}
policy: {hookPolicy: {plugin: hook-policy, params: {maxAttempts: 2}}}
hooks: {pre: {exit: 1}}
expect: {reason: HookFailed, hooks: [pre, pre]}
---
scenario: 1
name: a failed post hook aborts by default
config:
  replicas: 1
  strategy:
    rollingParams: {post: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}}
hooks: {post: {exit: 1}}
expect: {reason: HookFailed, end: {new: 0, old: 1}}
---
scenario: 1
name: ignorePostFailure makes it a warning
config:
  replicas: 1
  strategy:
    rollingParams: {post: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}}
policy: {hookPolicy: {plugin: hook-policy, params: {ignorePostFailure: true}}}
hooks: {post: {exit: 1}}
expect: {outcome: Complete, says: [only a warning]}
---
scenario: 1
name: ignorePostFailure does not excuse a pre hook
config:
  replicas: 1
  strategy:
    rollingParams: {pre: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}}
policy: {hookPolicy: {plugin: hook-policy, params: {ignorePostFailure: true}}}
hooks: {pre: {exit: 1}}
expect: {reason: HookFailed}
