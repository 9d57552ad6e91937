scenario: 1
name: the old pods stop, one new pod proves itself, and the rest follow
config: {replicas: 3, strategy: {type: Recreate}}
pods: {readyAfter: 5s, stopsAfter: 30s}
expect:
  outcome: Complete
  resizes: o0 n1 n3
  at: {29s: {new: 0}, 34s: {new: 1}, 35s: {new: 3}}
---
scenario: 1
name: the mid hook runs while neither side has pods
config:
  replicas: 2
  strategy:
    type: Recreate
    recreateParams: {mid: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}}
pods: {stopsAfter: 10s}
hooks: {mid: {takes: 20s}}
expect: {outcome: Complete, hooks: [mid], at: {29s: {new: 0, old: 0}, 30s: {new: 1}}}
---
scenario: 1
name: a first rollout runs the mid hook and goes straight to full size
config:
  replicas: 3
  strategy:
    type: Recreate
    recreateParams: {mid: {failurePolicy: Abort, execNewPod: {containerName: app, command: [migrate]}}}
stable: none
expect: {outcome: Complete, hooks: [mid], resizes: n3}
---
scenario: 1
name: an old pod that never stops fails the rollout before a new one starts
config: {replicas: 2, strategy: {type: Recreate}}
pods: {of: old, number: 1, stopsAfter: never}
expect: {reason: TimedOut, at: {9m: {new: 0}}, end: {new: 0}}
---
scenario: 1
name: every new pod must become available, not only the first
config: {replicas: 3, strategy: {type: Recreate}}
pods: {of: new, number: 3, readyAfter: never}
expect: {reason: TimedOut, end: {new: 0, old: 3}}
---
scenario: 1
name: a rejected first pod is the only one
config: {replicas: 3, strategy: {type: Recreate}}
policy: {acceptance: [{plugin: pod-health}]}
pods: {of: new, fault: ImagePull}
expect: {reason: Rejected, resizes: o0 n1 n0 o3}
---
scenario: 1
name: a budget with a floor is refused
config: {replicas: 4}
policy: {strategy: {plugin: recreate}}
expect: {reason: InvalidPolicy, message: budget.maxUnavailable}
