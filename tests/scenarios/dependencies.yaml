racks: {b0-r0: 4}
objects:
- {<<: *job, metadata: {name: good, annotations: {muster.dev/runs-for: 10m, muster.dev/delete-at: 11m}}, spec: &tiny {template: {spec: *small}}}
- {<<: *job, metadata: {name: bad}, spec: {<<: *tiny, activeDeadlineSeconds: 1200}}
- {<<: *job, metadata: {name: late, annotations: {muster.dev/submit-at: 30m}}, spec: *tiny}
- {<<: *pod, metadata: {name: lone, annotations: {muster.dev/runs-for: 5m, muster.dev/depends-on: good}}, spec: *small}
- {<<: *job, metadata: {name: after-pod, annotations: {muster.dev/depends-on: lone}}, spec: *tiny}
- {<<: *job, metadata: {name: all, annotations: {muster.dev/depends-on: " Good ; bad : ENDED,, late:started "}}, spec: {<<: [*four, *a_node]}}
- {<<: *job, metadata: {name: meanwhile, annotations: {muster.dev/submit-at: 12m, muster.dev/runs-for: 10m}}, spec: *a_pair}
- {<<: *job, metadata: {name: rescue, annotations: {muster.dev/depends-on: "bad:failed"}}, spec: *tiny}
- {<<: *job, metadata: {name: no-rescue, annotations: {muster.dev/depends-on: "good:failed"}}, spec: *tiny}
- {<<: *job, metadata: {name: doomed, annotations: {muster.dev/depends-on: "late,bad"}}, spec: *tiny}
- {<<: *job, metadata: {name: orphan, annotations: {muster.dev/depends-on: nobody}}, spec: *tiny}
- {<<: *job, metadata: {name: typo, annotations: {muster.dev/depends-on: "good:done"}}, spec: *tiny}
- {<<: *job, metadata: {name: next-day, annotations: {muster.dev/submit-at: 1d, muster.dev/depends-on: good}}, spec: *tiny}
# What is submitted again overrides what is remembered of its name, even a moment after its dependant.
- {<<: *job, metadata: {name: second-run, annotations: {muster.dev/submit-at: 2d, muster.dev/depends-on: good}}, spec: *tiny}
- {<<: *job, metadata: {name: good, annotations: {muster.dev/submit-at: 2d1s, muster.dev/runs-for: 59s}}, spec: *tiny}
earlier:
  1m:
    lone: {reason: waits for good to succeed, estimate: "no start estimate, as it is not in line for nodes"}
    all: {reason: "waits for late to start, but it does not exist, and for 2 more"}
expect:
  lone: {started: 10m}
  after-pod: {started: 15m}
  meanwhile: {started: 12m}
  rescue: {started: 20m}
  all: {started: 30m}
  no-rescue: {reason: "waits for good to fail, but it has succeeded"}
  doomed: {reason: "waits for bad to succeed, but it has failed, and for 1 more"}
  orphan: {reason: "waits for nobody to succeed, but it does not exist"}
  typo: {reason: 'muster.dev/depends-on: "done" is none of succeeded, ended, failed and started'}
  next-day: {started: 1d5s}
  second-run: {started: 2d1m}
