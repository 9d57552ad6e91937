scenario: 1
name: inside the hours it opens at once
config: {replicas: 0}
start: 2026-01-05T14:59:59Z
policy:
  gates:
    - plugin: window
      params: {timeZone: Europe/Paris, allow: [{days: [Mon, Tue, Wed, Thu], from: "09:00", to: "16:00"}]}
expect: {outcome: Complete, duration: 0s}
---
scenario: 1
name: at their end it waits for the next day
config: {replicas: 0}
start: 2026-01-05T15:00:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: Europe/Paris, allow: [{days: [Mon, Tue, Wed, Thu], from: "09:00", to: "16:00"}]}
expect: {says: ["until 2026-01-06 09:00 Europe/Paris"], duration: 17h}
---
scenario: 1
name: a weekend that changes the clocks is an hour shorter
config: {replicas: 0}
start: 2026-03-27T08:00:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: Europe/Paris, allow: [{days: [Mon, Tue, Wed, Thu], from: "09:00", to: "16:00"}]}
expect: {outcome: Complete, duration: 71h}
---
scenario: 1
name: hours that pass midnight belong to the day on which they start
config: {replicas: 0}
start: 2026-01-06T01:00:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: UTC, allow: [{days: [Mon], from: "22:00", to: "02:00"}]}
expect: {outcome: Complete, duration: 0s}
---
scenario: 1
name: so the small hours of that day are shut
config: {replicas: 0}
start: 2026-01-05T01:00:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: UTC, allow: [{days: [Mon], from: "22:00", to: "02:00"}]}
expect: {outcome: Complete, duration: 21h}
---
scenario: 1
name: a start that the clocks skip opens when they change
config: {replicas: 0}
start: 2026-03-08T06:00:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: America/New_York, allow: [{from: "02:30", to: "04:00"}]}
expect: {outcome: Complete, duration: 1h}
---
scenario: 1
name: hours that the clocks repeat open twice
config: {replicas: 0}
start: 2026-11-01T05:50:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: America/New_York, allow: [{from: "01:15", to: "01:45"}]}
expect: {outcome: Complete, duration: 25m}
---
scenario: 1
name: a freeze covers both its ends, in the named zone
config: {replicas: 0}
start: 2026-12-23T15:00:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: Asia/Tokyo, freeze: [{from: 2026-12-24, to: 2027-01-02, reason: holidays}]}
expect: {says: [frozen (holidays) until 2027-01-03], duration: 10d}
---
scenario: 1
name: a freeze outranks the hours
config: {replicas: 0}
start: 2026-01-05T09:00:00Z
policy:
  gates:
    - plugin: window
      params: {timeZone: Europe/Paris, allow: [{days: [Mon, Tue, Wed, Thu], from: "09:00", to: "16:00"}], freeze: [{from: 2026-01-05}]}
expect: {outcome: Complete, duration: 23h}
---
scenario: 1
name: a freeze with no end rejects
config: {replicas: 0}
policy:
  gates:
    - plugin: window
      params: {timeZone: UTC, freeze: [{from: 2020-01-01, to: 9999-12-31}]}
expect: {reason: Rejected, message: never opens again}
---
scenario: 1
name: an unknown zone is refused
config: {replicas: 0}
policy:
  gates:
    - plugin: window
      params: {timeZone: Europe/Pariss, allow: [{days: [Mon]}]}
expect: {reason: InvalidPolicy, message: params.timeZone}
---
scenario: 1
name: a time past midnight is refused
config: {replicas: 0}
policy:
  gates:
    - plugin: window
      params: {timeZone: UTC, allow: [{to: "24:01"}]}
expect: {reason: InvalidPolicy, message: "params.allow[0].to"}
---
scenario: 1
name: a freeze that ends before it starts is refused
config: {replicas: 0}
policy:
  gates:
    - plugin: window
      params: {timeZone: UTC, freeze: [{from: 2026-02-01, to: 2026-01-01}]}
expect: {reason: InvalidPolicy, message: "params.freeze[0].to"}
---
scenario: 1
name: a window that shuts while another gate holds must open again
config: {replicas: 0}
policy:
  gates:
    - {name: hours, plugin: window, params: {timeZone: UTC, allow: [{from: "09:00", to: "17:00"}]}}
    - {name: freeze, plugin: window, params: {timeZone: UTC, freeze: [{from: 2026-01-05}]}}
expect: {outcome: Complete, duration: 21h}
