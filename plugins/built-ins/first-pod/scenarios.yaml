scenario: 1
name: it accepts on readiness, without waiting for minReadySeconds
config: {replicas: 4, minReadySeconds: 60}
policy: {acceptance: [{plugin: first-pod}]}
pods: {readyAfter: 10s}
expect: {outcome: Complete, at: {9s: {new: 1}, 10s: {new: 2}}}
---
scenario: 1
name: it rejects at its own timeout, having risked one pod
config: {replicas: 4}
policy: {acceptance: [{plugin: first-pod, params: {timeout: 90s}}]}
pods: {of: new, readyAfter: never}
expect: {reason: Rejected, message: within 1m30s, resizes: n1 n0, duration: 90s}
---
scenario: 1
name: a replacement for the first pod counts
config: {replicas: 2}
policy: {acceptance: [{plugin: first-pod, params: {eachContainerOnce: true}}]}
pods: {of: new, number: 1, readyAfter: never}
events: [{at: 30s, delete: {of: new, number: 1}}]
expect: {outcome: Complete, says: [app-2-00002]}
---
scenario: 1
name: a pod that is created after a long pause gets its full time
config: {replicas: 1}
policy: {acceptance: [{plugin: first-pod}]}
events: [{at: 0s, scale: 0}, {at: 0s, do: pause}, {at: 1s, scale: 1}, {at: 1h, do: resume}]
expect: {outcome: Complete}
---
scenario: 1
name: asked about a side that has no pods, it rejects at its timeout
config: {replicas: 2}
policy:
  strategy: {plugin: canary, params: {steps: [{accept: [first-pod]}]}}
  acceptance: [{plugin: first-pod, params: {timeout: 1m}}]
expect: {reason: Rejected, duration: 1m}
