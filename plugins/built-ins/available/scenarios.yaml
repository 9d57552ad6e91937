scenario: 1
name: it waits for every pod that is asked for, and for minReadySeconds
config: {replicas: 4, minReadySeconds: 20}
policy: {acceptance: [{plugin: available}]}
pods: {readyAfter: 10s}
expect:
  outcome: Complete
  says: [0 of 1 new pods are available, 1 of 1 new pods are available]
  at: {29s: {new: 1}, 30s: {new: 3}}
---
scenario: 1
name: it leaves a pod that never becomes available to the timeout
config: {replicas: 2}
policy: {acceptance: [{plugin: available}]}
pods: {of: new, fault: CrashLoop}
expect: {reason: TimedOut, resizes: n1 n0}
