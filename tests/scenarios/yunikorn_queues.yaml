# Rules, ACLs and limits. A later file that is invalid changes nothing.
racks: {b0-r0: 20}
settings: {schedulerNames: [yunikorn]}
users: [&ann '{"user": "ann", "groups": ["dev"]}', &bob '{"user": "bob.b", "groups": ["dev"]}', &eve '{"user": "eve"}']
objects:
- <<: *yunikorn_configs
  data:
    queues.yaml: |
      partitions:
      - name: default
        placementrules:
        - {name: provided}
        - {name: user, create: true, parent: {name: fixed, value: homes}, filter: {users: ["^bob.*"]}}
        - {name: tag, value: namespace, create: true, parent: {name: fixed, value: root.spaces}, filter: {type: deny, users: [eve]}}
        queues:
        - name: Team
          submitacl: " dev"
          resources: {max: {nvidia.com/gpu: 64}}
          limits:
          - {users: [ann], maxresources: {nvidia.com/gpu: 16}}
          - {groups: [dev], maxapplications: 1}
        - {name: homes, parent: true, submitacl: "*", childtemplate: {resources: {max: {nvidia.com/gpu: 8}}}}
        - {name: spaces, parent: true, submitacl: "*"}
- <<: *yunikorn_configs
  metadata: {name: yunikorn-configs, namespace: yunikorn, annotations: {muster.dev/submit-at: 1m}}
  data: {queues.yaml: "partitions: [{name: default, queues: [{name: a.b}]}]"}
- {apiVersion: v1, kind: Namespace, metadata: {name: lab, annotations: {yunikorn.apache.org/namespace.quota: '{"nvidia.com/gpu": "24"}'}}}
- {<<: *job, metadata: {name: limited}, spec: {parallelism: 3, template: {metadata: {annotations: {yunikorn.apache.org/app-id: limited, yunikorn.apache.org/queue: root.team, yunikorn.apache.org/user.info: *ann}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: one}, spec: {parallelism: 2, template: {metadata: {annotations: {yunikorn.apache.org/app-id: one, yunikorn.apache.org/queue: team, yunikorn.apache.org/user.info: *bob}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: two}, spec: {parallelism: 1, template: {metadata: {annotations: {yunikorn.apache.org/app-id: two, yunikorn.apache.org/queue: team, yunikorn.apache.org/user.info: *bob}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: home, annotations: {muster.dev/submit-at: 2m}}, spec: {parallelism: 2, template: {metadata: {annotations: {yunikorn.apache.org/app-id: home, yunikorn.apache.org/user.info: *bob}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: stranger}, spec: {parallelism: 1, template: {metadata: {annotations: {yunikorn.apache.org/app-id: stranger, yunikorn.apache.org/queue: team, yunikorn.apache.org/user.info: *eve}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: spaced, namespace: lab}, spec: {parallelism: 4, template: {metadata: {annotations: {yunikorn.apache.org/app-id: spaced}}, spec: *by_yunikorn}}}
expect:
  limited: {size: 2, reason: "pod limited-2: needs 8 of nvidia.com/gpu, and the user ann in root.team has 0 left"}
  one: {size: 2}
  two: {reason: "pod two-0: the group dev in root.team may run only 1 application"}
  home: {size: 1, reason: "pod home-1: needs 8 of nvidia.com/gpu, and the queue yunikorn/root.homes.bob_dot_b has 0 left"}
  stranger: {reason: "pod stranger-0: the queue root.team does not admit the user eve"}
  spaced: {size: 3}
