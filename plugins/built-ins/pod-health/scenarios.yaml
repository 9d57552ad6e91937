scenario: 1
name: a crash loop is rejected long before the timeout
config: {replicas: 4}
policy: {acceptance: [{plugin: pod-health}]}
pods: {of: new, fault: CrashLoop}
expect: {reason: Rejected, message: crash loop, resizes: n1 n0, duration: {atMost: 30s}}
---
scenario: 1
name: an image that cannot be pulled is rejected long before the timeout
config: {replicas: 4}
policy: {acceptance: [{plugin: pod-health}]}
pods: {of: new, fault: ImagePull}
expect: {reason: Rejected, message: cannot pull its image, resizes: n1 n0, duration: {atMost: 30s}}
---
scenario: 1
name: an OOM kill is rejected long before the timeout
config: {replicas: 4}
policy: {acceptance: [{plugin: pod-health}]}
pods: {of: new, fault: OOMKilled}
expect: {reason: Rejected, message: ran out of memory, resizes: n1 n0, duration: {atMost: 30s}}
---
scenario: 1
name: a third restart is rejected long before the timeout
config: {replicas: 4}
policy: {acceptance: [{plugin: pod-health}]}
pods: {of: new, restarts: 3}
expect: {reason: Rejected, message: restarted 3 times, resizes: n1 n0, duration: {atMost: 30s}}
---
scenario: 1
name: two restarts are allowed
config: {replicas: 4}
policy: {acceptance: [{plugin: pod-health}]}
pods: {of: new, restarts: 2}
expect: {outcome: Complete}
---
scenario: 1
name: the old side's troubles do not count
config: {replicas: 2}
policy: {acceptance: [{plugin: pod-health}]}
pods: {of: old, fault: CrashLoop}
expect: {outcome: Complete}
---
scenario: 1
name: a duration catches a pod that crashes after it was ready
config: {replicas: 4}
policy: {acceptance: [{plugin: pod-health, params: {duration: 2m}}]}
pods: {of: new, fault: CrashLoop, faultAfter: 1m}
expect: {reason: Rejected, resizes: n1 n0}
---
scenario: 1
name: a lapse in readiness starts the duration again
config: {replicas: 4}
policy: {acceptance: [{plugin: pod-health, params: {duration: 1m}}]}
pods: {of: new, number: 1, readyAfter: 0s, flaps: {up: 30s, down: 10s, times: 1}}
expect: {outcome: Complete, at: {99s: {new: 1}, 100s: {new: 3}}}
