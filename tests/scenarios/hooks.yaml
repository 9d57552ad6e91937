# When hooks run, and what their failures do.
scenario: 1
name: Recreate runs pre, mid and post in order, with mid between the sides
config: {replicas: 2, strategy: {type: Recreate, recreateParams: {pre: &hook {failurePolicy: Abort, execNewPod: {command: [run]}}, mid: *hook, post: *hook}}}
pods: {stopsAfter: 5s}
hooks: {pre: {takes: 10s}, mid: {takes: 10s}, post: {takes: 10s}}
expect:
  outcome: Complete
  hooks: [pre, mid, post]
  at: {9s: {old: 2, new: 0}, 24s: {old: 0, new: 0}, 25s: {new: 1}}
---
scenario: 1
name: mid runs on a first rollout, and at 0 replicas
config: {replicas: 0, strategy: {type: Recreate, recreateParams: {mid: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
stable: none
expect: {outcome: Complete, hooks: [mid]}
---
scenario: 1
name: a failure's message has the exit code and the log, which is no format string
config: {replicas: 2, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {pre: {exit: 3, log: "100%s {} done"}}
expect: {reason: HookFailed, message: "exit code 3; its log ends: 100%s {} done", resizes: ""}
---
scenario: 1
name: Abort on a post hook aborts, and the previous revision returns within the budget
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, maxUnavailable: 0, post: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {post: {exit: 1}}
expect: {reason: HookFailed, fewestAvailable: 2, mostPods: 3, end: {new: 0, old: 2}}
---
scenario: 1
name: a rollout that failed in its post hook can be retried
config: {replicas: 2, strategy: {rollingParams: {post: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {post: [{exit: 1}, {exit: 0}]}
events: [{at: 1m, do: retry}]
expect: {outcome: Complete, hooks: [post, post]}
---
scenario: 1
name: a deleted hook is a failure
config: {replicas: 1, strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {pre: {fault: Deleted}}
expect: {reason: HookFailed, message: was deleted, hooks: [pre]}
---
scenario: 1
name: an unknown failure policy aborts, and makes one pod
config: {replicas: 1, strategy: {rollingParams: {pre: {failurePolicy: Sometimes, execNewPod: {command: [run]}}}}}
hooks: {pre: {exit: 1}}
expect: {reason: HookFailed, hooks: [pre]}
---
scenario: 1
name: Ignore goes on after a hook that cannot be created
config: {replicas: 1, strategy: {rollingParams: {pre: {failurePolicy: Ignore, execNewPod: {command: [run]}}}}}
hooks: {pre: {fault: NotCreated}}
expect: {outcome: Complete, hooks: []}
---
scenario: 1
name: Retry makes a new attempt after each failure, across a restart too
config: {replicas: 1, strategy: {rollingParams: {pre: {failurePolicy: Retry, execNewPod: {command: [run]}}}}}
hooks: {pre: [{exit: 1, takes: 10s}, {fault: Evicted}, {exit: 0}]}
events: [{at: 5s, do: restartHost}]
expect: {outcome: Complete, hooks: [pre, pre, pre]}
---
scenario: 1
name: Retry ends at the deadline
config: {replicas: 1, strategy: {activeDeadlineSeconds: 700, rollingParams: {pre: {failurePolicy: Retry, execNewPod: {command: [run]}}}}}
hooks: {pre: {exit: 1}}
expect: {reason: DeadlineExceeded, duration: 700s}
---
scenario: 1
name: a hook that hangs is ended by the deadline, and not by the timeout
config: {replicas: 1, strategy: {activeDeadlineSeconds: 100, rollingParams: {timeoutSeconds: 10, pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}}
hooks: {pre: {takes: never}}
expect: {reason: DeadlineExceeded, duration: 100s}
---
scenario: 1
name: a policy's hook has its own timeout
config: {replicas: 1}
policy: {hooks: {pre: {execNewPod: {command: [run]}, timeoutSeconds: 30}}}
hooks: {pre: {takes: never}}
expect: {reason: HookFailed, message: timed out, duration: 30s}
---
scenario: 1
name: tagImages fails, and says why
config:
  replicas: 1
  strategy: {rollingParams: {post: {failurePolicy: Abort, tagImages: [{to: {kind: ImageStreamTag, name: "app:prod"}}]}}}
expect: {reason: HookFailed, message: tagImages needs image streams}
---
scenario: 1
name: the hooks and timeout of the other strategy type do nothing
config:
  replicas: 1
  strategy: {type: Recreate, rollingParams: {timeoutSeconds: 1, pre: {failurePolicy: Abort, execNewPod: {command: [run]}}}}
pods: {readyAfter: 30s}
expect: {outcome: Complete, hooks: []}
---
scenario: 1
name: a first Rolling rollout does not run Recreate's hooks
config: {replicas: 1, strategy: {recreateParams: {pre: &hook {failurePolicy: Abort, execNewPod: {command: [run]}}, mid: *hook}}}
stable: none
expect: {outcome: Complete, hooks: []}
---
scenario: 1
name: a pause does not use up the timeout of an attempt that has not started
config: {replicas: 1}
policy:
  hooks: {pre: {execNewPod: {command: [run]}, failurePolicy: Retry, timeoutSeconds: 30}}
  hookPolicy: {plugin: hook-policy, params: {maxAttempts: 2}}
hooks: {pre: [{exit: 1, takes: 10s}, {exit: 0}]}
events: [{at: 5s, do: pause}, {at: 1h, do: resume}]
expect: {outcome: Complete, hooks: [pre, pre]}
