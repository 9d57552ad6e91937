# Timeouts, restores and retries.
scenario: 1
name: a failed revision stays at 0 when the config is scaled later
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, timeoutSeconds: 60}}}
pods: {of: new, readyAfter: never}
events: [{at: 5m, scale: 5}]
expect: {reason: TimedOut, duration: 60s, resizes: n1 n0 o5}
---
scenario: 1
name: flapping readiness does not push the deadline back
config: {replicas: 2, minReadySeconds: 3, strategy: {rollingParams: {maxSurge: 2, maxUnavailable: 0, timeoutSeconds: 60}}}
pods:
  - {of: new, readyAfter: never}
  - {of: new, number: 1, readyAfter: 1s, flaps: {up: 5s, down: 5s}}
expect: {reason: TimedOut, duration: {atMost: 66s}}
---
scenario: 1
name: each step has the whole timeout
config: {replicas: 5, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, timeoutSeconds: 60}}}
pods: {readyAfter: 50s}
expect: {outcome: Complete, duration: 250s}
---
scenario: 1
name: Recreate is complete only when every pod is available
config: {replicas: 3, strategy: {type: Recreate}}
pods: {of: new, number: 3, readyAfter: never}
expect: {reason: TimedOut, end: {new: 0, old: 3, available: 3}}
---
scenario: 1
name: so is Rolling with no floor
config: {replicas: 3, strategy: {rollingParams: {maxUnavailable: 100%}}}
pods: {of: new, readyAfter: never}
expect: {reason: TimedOut, end: {new: 0, old: 3}}
---
scenario: 1
name: so is a test config, whose old side is at 0
config: {replicas: 2, test: true}
stable: 0
pods: {of: new, readyAfter: never}
expect: {reason: TimedOut, end: {new: 0, old: 0}}
---
scenario: 1
name: so is a first rollout of one pod
config: {replicas: 1, strategy: {type: Recreate}}
stable: none
pods: {readyAfter: never}
expect: {reason: TimedOut, resizes: n1 n0}
---
scenario: 1
name: Recreate fails rather than start beside old pods that outlast the timeout
config: {replicas: 2, strategy: {type: Recreate, recreateParams: {timeoutSeconds: 60}}}
pods: {of: old, stopsAfter: 5m}
expect: {reason: TimedOut, resizes: o0 o2}
---
scenario: 1
name: a rollout that timed out can be retried long after, with a new clock
config: {replicas: 1, strategy: {rollingParams: {timeoutSeconds: 60}}}
pods: {of: new, readyAfter: never}
events: [{at: 1h, pods: {of: new, readyAfter: 50s}}, {at: 2h, do: retry}]
expect: {outcome: Complete, duration: 2h50s}
---
scenario: 1
name: onFailure runs after the restore
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 0, maxUnavailable: 1, timeoutSeconds: 60}}}
policy: {hooks: {onFailure: {execNewPod: {command: [undo]}}}}
pods: {of: new, readyAfter: never}
hooks: {onFailure: {takes: 30s}}
expect: {reason: TimedOut, hooks: [onFailure], at: {70s: {new: 0, old: 2}}}
---
scenario: 1
name: with Recreate, onFailure runs before the stable side grows
config: {replicas: 2, strategy: {type: Recreate, recreateParams: {timeoutSeconds: 60}}}
policy: {hooks: {onFailure: {execNewPod: {command: [undo]}}}}
pods: {of: new, readyAfter: never}
hooks: {onFailure: {takes: 30s}}
expect: {hooks: [onFailure], at: {89s: {new: 0, old: 0}, 91s: {old: 2}}}
---
scenario: 1
name: an onFailure that hangs does not keep the stable side down for ever
config: {replicas: 2, strategy: {type: Recreate, recreateParams: {timeoutSeconds: 60}}}
policy: {hooks: {onFailure: {execNewPod: {command: [undo]}}}}
pods: {of: new, readyAfter: never}
hooks: {onFailure: {takes: never}}
expect: {message: "then onFailure did not succeed", at: {125s: {old: 2}}}
---
scenario: 1
name: a retry waits for onFailure
config: {replicas: 1, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
policy: {hooks: {onFailure: {execNewPod: {command: [undo]}}}}
hooks: {pre: [{exit: 1}, {exit: 0}], onFailure: {takes: 100s}}
events: [{at: 10s, do: retry}]
expect: {outcome: Complete, hooks: [pre, onFailure, pre], duration: 103s}
---
scenario: 1
name: so does a new version
config: {replicas: 1, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
policy: {hooks: {onFailure: {execNewPod: {command: [undo]}}}}
hooks: {pre: [{exit: 1}, {exit: 0}], onFailure: {takes: 100s}}
events: [{at: 10s, do: newVersion}]
expect: {outcome: Complete, hooks: [pre, onFailure, pre], duration: 103s}
---
scenario: 1
name: a restore that stalls keeps the pods that serve
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, timeoutSeconds: 60, post: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
pods: {of: old, readyAfter: never}
hooks: {post: {exit: 1}}
expect: {outcome: Failed, fewestAvailable: 2, end: {new: 2, old: 1}}
---
scenario: 1
name: a good version rolls out over a stalled restore
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, timeoutSeconds: 60, post: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
pods: {of: old, readyAfter: never}
hooks: {post: [{exit: 1}, {exit: 0}]}
events: [{at: 10m, do: newVersion}]
expect: {outcome: Complete, fewestAvailable: 2, mostPods: 3}
---
scenario: 1
name: a good version rolls out over a broken stable one
config: {replicas: 3, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
pods: {of: old, fault: CrashLoop}
expect: {outcome: Complete, end: {new: 3, old: 0}}
---
scenario: 1
name: parameters are validated before anything changes
config: {replicas: 2, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
policy: {strategy: {plugin: basic}}
expect: {reason: InvalidPolicy, message: maxSurge, hooks: [], resizes: ""}
---
scenario: 1
name: traffic leaves dead new pods even if the stable side is a pod short
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 100%, maxUnavailable: 0, timeoutSeconds: 60}}}
policy:
  strategy: {plugin: canary, params: {steps: [{weight: 100}, {approve: go}]}}
  traffic: {stableService: app, newService: app-new, httpRoute: app}
pods: [{of: new, fault: CrashLoop, faultAfter: 1m}, {of: old, number: 8, readyAfter: never}]
until: 1h
expect: {weights: [100, 0], end: {new: 0, available: 3}}
