scenario: 1
name: the old side stays whole until every new pod is available
config: {replicas: 3}
policy: {strategy: {plugin: basic}, budget: {maxSurge: 100%}}
pods: {of: new, number: 3, readyAfter: 1m}
expect: {outcome: Complete, resizes: n3 o0, fewestAvailable: 3, at: {59s: {old: 3}}}
---
scenario: 1
name: a stuck rollout gives an increase to the stable side
config: {replicas: 2}
policy: {strategy: {plugin: basic}, budget: {maxSurge: 100%}}
pods: {of: new, readyAfter: never}
events: [{at: 10s, scale: 5}]
expect: {reason: TimedOut, at: {20s: {new: 5, old: 5}}}
---
scenario: 1
name: it rolls within the budget once scaling outgrows a fixed surge
config: {replicas: 2}
policy: {strategy: {plugin: basic}, budget: {maxSurge: 2}}
pods: {readyAfter: 10s}
events: [{at: 5s, scale: 6}]
expect: {outcome: Complete, mostPods: 8}
---
scenario: 1
name: a surge under 100% is refused
config: {replicas: 4}
policy: {strategy: {plugin: basic}}
expect: {reason: InvalidPolicy, message: budget.maxSurge}
