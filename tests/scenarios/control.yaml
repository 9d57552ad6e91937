# Cancelling, pausing, scaling and superseding.
scenario: 1
name: cancel wins at a gate
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
policy: {gates: [{plugin: window, params: {timeZone: UTC, allow: [{days: [Fri], from: "09:00", to: "17:00"}]}}]}
events: [{at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, fewestAvailable: 2, end: {new: 0, old: 2}}
---
scenario: 1
name: cancel wins during pre
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {pre: {takes: never}}
events: [{at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, fewestAvailable: 2, end: {new: 0, old: 2}}
---
scenario: 1
name: cancel wins between the attempts of a hook
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, pre: {failurePolicy: Retry, execNewPod: {command: [run]}}}}}
hooks: {pre: {exit: 1}}
events: [{at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, fewestAvailable: 2, end: {new: 0, old: 2}}
---
scenario: 1
name: cancel wins while pods start
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
pods: {of: new, readyAfter: never}
events: [{at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, fewestAvailable: 2, end: {new: 0, old: 2}}
---
scenario: 1
name: cancel wins while paused
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
pods: {of: new, readyAfter: 20s}
events: [{at: 1s, do: pause}, {at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, fewestAvailable: 2, end: {new: 0, old: 2}}
---
scenario: 1
name: cancel wins awaiting approval
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
policy: {strategy: {plugin: canary, params: {steps: [{weight: 50}, {approve: go}]}}}
events: [{at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, fewestAvailable: 2, end: {new: 0, old: 2}}
---
scenario: 1
name: cancel wins during post
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, post: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {post: {takes: never}}
events: [{at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, fewestAvailable: 2, end: {new: 0, old: 2}}
---
scenario: 1
name: cancel wins over a deployer pod
config: {replicas: 2, strategy: {type: Custom, customParams: {image: deployer}}}
hooks: {deploy: {takes: never}}
events: [{at: 30s, do: cancel}]
expect: {reason: Cancelled, duration: 30s, end: {new: 0, old: 2}}
---
scenario: 1
name: a pause holds the rollout and stops both clocks
config: {replicas: 2, strategy: {activeDeadlineSeconds: 100, rollingParams: {maxSurge: 1, maxUnavailable: 0, timeoutSeconds: 60}}}
pods: {readyAfter: 10s}
events: [{at: 5s, do: pause}, {at: 1h, do: resume}]
expect: {outcome: Complete, at: {59m: {new: 1, old: 2}}, duration: 1h10s}
---
scenario: 1
name: a paused rollout is scaled in proportion
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 50%, maxUnavailable: 0}}}
pods: {readyAfter: 10s}
events: [{at: 5s, do: pause}, {at: 1m, scale: 8}, {at: 2m, scale: 2}, {at: 3m, do: resume}]
expect: {outcome: Complete, at: {90s: {new: 4, old: 8}, 150s: {new: 1, old: 2}}}
---
scenario: 1
name: during a hook the stable side is scaled, and the new one stays at 0
config: {replicas: 2, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {pre: {takes: 1m}}
events: [{at: 10s, scale: 6}]
expect: {outcome: Complete, at: {30s: {new: 0, old: 6}}}
---
scenario: 1
name: time at a gate counts toward no deadline
config: {replicas: 2, strategy: {activeDeadlineSeconds: 700}}
policy: {gates: [{plugin: window, params: {timeZone: UTC, allow: [{days: [Fri], from: "09:00", to: "17:00"}]}}]}
expect: {outcome: Complete, duration: {atLeast: 1h}}
---
scenario: 1
name: a stuck rollout gains capacity when it is scaled up
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
pods: {of: new, readyAfter: never}
events: [{at: 10s, scale: 8}]
expect: {at: {20s: {available: 8}}, mostPods: 9}
---
scenario: 1
name: a scale-down mid-rollout keeps the new floor
config: {replicas: 8, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
pods: {readyAfter: 10s}
events: [{at: 15s, scale: 3}]
expect: {outcome: Complete, fewestAvailable: 3, end: {new: 3, old: 0}}
---
scenario: 1
name: a running hook finishes before a newer version starts, and onFailure does not run
config: {replicas: 1, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
policy: {hooks: {onFailure: {execNewPod: {command: [undo]}}}}
hooks: {pre: {takes: 100s}}
events: [{at: 10s, do: newVersion}]
expect: {outcome: Complete, hooks: [pre, pre], duration: 201s}
---
scenario: 1
name: superseded pods serve until the floor lets them go
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
pods: {readyAfter: 10s}
events: [{at: 25s, do: newVersion}]
expect: {outcome: Complete, fewestAvailable: 4, mostPods: 5, end: {new: 4, old: 0}}
---
scenario: 1
name: a good version supersedes a broken one
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
pods: {of: 2, fault: CrashLoop}
events: [{at: 25s, do: newVersion}]
expect: {outcome: Complete, fewestAvailable: 4, duration: 29s}
---
scenario: 1
name: traffic returns to the stable side before a newer version starts
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
policy:
  strategy: {plugin: canary, params: {steps: [{weight: 50}, {pause: 1h}]}}
  traffic: {stableService: app, newService: app-new, httpRoute: app}
pods: {of: 3, readyAfter: 5m}
events: [{at: 10m, do: newVersion}]
expect: {outcome: Complete, fewestAvailable: 4, at: {9m: {weight: 50}, 11m: {weight: 0, old: 4}}}
---
scenario: 1
name: a test config rolls out at full size, runs its hooks, and then goes to 0
config: {replicas: 2, test: true, strategy: {rollingParams: {post: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
stable: 0
hooks: {post: {takes: 10s}}
expect: {outcome: Complete, hooks: [post], resizes: n2 n0, at: {5s: {available: 2}}}
---
scenario: 1
name: a pod is available only after minReadySeconds
config: {replicas: 2, minReadySeconds: 20, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0}}}
expect: {outcome: Complete, duration: 42s}
---
scenario: 1
name: pods that were never approved are gone before their pins are
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 100%, maxUnavailable: 0, pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
policy: {strategy: {plugin: blue-green, params: {approve: true}}, traffic: {stableService: app, newService: app-new}}
hooks: {pre: {takes: 10m}}
events: [{at: 20m, do: newVersion}]
until: 29m
expect: {at: {19m: {new: 4}, 21m: {new: 0, old: 4}}}
---
scenario: 1
name: the stable side returns while the version that supersedes a broken Recreate is held
config: {replicas: 4, strategy: {type: Recreate}}
pods: {of: 2, fault: CrashLoop}
events: [{at: 1m, annotate: {rollcage.dev/policy: missing}}, {at: 61s, do: newVersion}]
until: 1h
expect: {reason: PolicyUnavailable, at: {59s: {available: 0}, 70s: {available: 4}}}
---
scenario: 1
name: scaling a paused rollout to 0 and back loses nothing, and rounding does not add up
config: {replicas: 10}
policy: {strategy: {plugin: canary, params: {steps: [{pods: 1}, {approve: go}]}}}
events: [{at: 1m, do: pause}, {at: 2m, scale: 0}, {at: 3m, scale: 2}, {at: 4m, scale: 10}]
until: 1h
expect: {end: {new: 1, old: 9}}
---
scenario: 1
name: replicas that come with a new version are applied while pre runs
config: {replicas: 8, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
stable: 2
hooks: {pre: {takes: 1h}}
expect: {outcome: Complete, at: {30m: {old: 8}}}
---
scenario: 1
name: scale-ups of a healthy canary do not add up to a timeout
config: {replicas: 10, strategy: {rollingParams: {timeoutSeconds: 100}}}
policy: {strategy: {plugin: canary, params: {steps: [{pods: 1}, {approve: go}]}}}
pods: {of: old, readyAfter: 40s}
events: [{at: 1h, scale: 11}, {at: 2h, scale: 12}, {at: 3h, scale: 13}]
until: 8h
expect: {outcome: Waiting, reason: AwaitingApproval}
---
scenario: 1
name: an observed check that no step asks for is called, and not waited for
config: {replicas: 2}
policy: {strategy: {plugin: basic}, budget: {maxSurge: 100%}, acceptance: [{plugin: first-pod, mode: Observe}]}
expect: {outcome: Complete, duration: 1s, says: [ready]}
---
scenario: 1
name: Recreate that is scaled to 0 and back still waits for the old pods to stop
config: {replicas: 1, strategy: {type: Recreate}}
pods: {stopsAfter: 5s}
events: [{at: 0s, scale: 0}, {at: 1s, scale: 1}]
expect: {outcome: Complete, at: {4s: {new: 0}}}
