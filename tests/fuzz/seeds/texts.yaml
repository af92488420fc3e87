# Seeds, by target. A mapping or a list stands for its JSON.
yaml:
- "a: &a {x: [1, ~, 'two', 1.5]}\nb: {<<: [*a], y: 2}\n---\n? c\n: !!str \"\\u00e9\"\n"
- "kind: PodList\napiVersion: v1\nitems:\n- &a {metadata: {name: a}}\n- <<: *a\n  spec: >\n    text\n"
- {kind: List, items: [{kind: NodeList, items: [{}, null]}, {kind: Pod, size: 1}]}
configuration:
- {kind: JobKind, name: Sweep, group: example.com, versions: [v1], gangs: spec.size, suspend: spec.paused,
   managedBy: spec.managedBy, roles: [{at: spec, template: "pools.0|1.pod", size: [$.spec.size, 2], less: 1, when: "a!=b"}]}
- {gangTimeout: 5m, reserveDepth: 2, reserveAfter: never, maxEvictedPerHour: 64, scope: {queues: [a]},
   volcano: {reclaim: Weighted, slaWaitingTime: 1h}, yunikorn: {takeAllPods: true}, multiKueue: {origin: a-1},
   telemetry: {interval: 15s, lifetime: 1m, queries: {heat: up}},
   extenders: [{urlPrefix: "http://127.0.0.1:1", weight: 2, managedResources: [{name: a/b}]}],
   autoscaling: {leastUse: 0.5, maxNodes: 9, externalGrpc: [{address: "127.0.0.1:1", grpc_timeout: 5s}]},
   fairSharing: {preemptionStrategies: [LessThanInitialShare]},
   waitForPodsReady: {timeout: 5m, requeuingStrategy: {backoffLimitCount: 3}},
   resources: {transformations: [{input: a/b, outputs: {c/d: 500m}}], deviceClassMappings: [{name: a, deviceClassNames: [b]}]}}
yunikorn:
- {partitions: [{name: default, preemption: {enabled: true},
   placementrules: [{name: user, create: true, parent: {name: tag, value: namespace}, filter: {type: deny, users: ["a.*"]}}],
   queues: [{name: root, submitacl: "ann,bob ops", childtemplate: {maxapplications: 3, resources: {max: {vcore: 1}}},
     queues: [{name: a, resources: {guaranteed: {vcore: 2}, max: {vcore: 4, memory: 1Gi}},
       properties: {priority.offset: 5, preemption.delay: 30s}, limits: [{users: ["*"], maxapplications: 2}]}]}]}]}
- "partitions:\n- name: default\n  queues:\n  - &a {name: a, maxapplications: 1}\n  - <<: *a\n    name: b\n"
quantity: [500m, 1.5Gi, 129e6, "+0.000000001", 12345678901234567890Ki]
duration: [90s, 1h30m, 2d, "1.5d 12h", 250ms, "60"]
time: ["2026-01-02T03:04:05Z", "2026-01-02T03:04:05.123456+05:30"]
cron: ["*/15 0-6,22 1 jan-jun mon", "@daily", "0 0 29 2 ?"]
indexes: ["1,3-5", "0-9, 4,10-12"]
selector: ["region=eu,tier in (a,b),!spot", "a.b/c != 1, d notin (2), e"]
cel:
- device.attributes["gpu"].model.lowerAscii().matches('^a100.*$') && device.driver.size() > 2
- device.capacity["gpu"].memory.compareTo(quantity("80Gi")) == 0 || semver("1.2.3-a.1").major() <= 1
- cel.bind(gpu, device.attributes["gpu"], gpu.index in [1, 3] && !has(gpu.age))
- '(1 + 2 * 3 - -1) % 5 / 1 == 3 ? r"a\b".contains("\t") : 2 >= 1.5'
csv:
- "A title\njob_id,submission_time,duration,num_gpu,time_limit,queue\na,0,\"1,200.5\",16,3600,team\nTotal,,,16\n"
- "name;cpu_milli;memory_mib;num_gpu;gpu_milli;gpu_spec;creation_time;deletion_time\r\na;1000;512;1;500;T4|V100;1,5;9\r\n"
- "sn\tcpu_milli\tmemory_mib\tgpu\tmodel\nn1\t64000\t1024\t8\tT4\n"
- "ip,DSW,PSW,ASW\nh1,d1,p1,a1\n"
swf: ["; A comment\n1 0 5 60 4 -1 -1 4 120 -1 1 1 1 1 2 1 -1 -1\n2 9 5 60 4 -1 -1 -1 -1 -1 1 1 1 1 2 1 1 0\n"]
import:
- >-
  <configuration><property><name>yarn.scheduler.capacity.root.queues</name><value>a,b</value></property>
  <property><name>yarn.scheduler.capacity.root.a.capacity</name><value>75</value></property>
  <property><name>yarn.scheduler.capacity.root.a.maximum-capacity</name><value>90%</value></property>
  <property><name>yarn.scheduler.capacity.root.a.user-limit-factor</name><value>0.5</value></property>
  <property><name>yarn.scheduler.capacity.root.b.capacity</name><value>[memory=2048,vcores=3]</value></property>
  <property><name>yarn.scheduler.capacity.queue-mappings</name><value>g:ops:a,u:%user:b.%user</value></property>
  </configuration>
- >-
  <allocations><queue name="a" type="parent"><minResources>1024 mb, 2 vcores</minResources><weight>2</weight>
  <maxResources>50% memory, 25% cpu</maxResources><aclSubmitApps>ann ops</aclSubmitApps><queue name="b"/></queue>
  <user name="ann"><maxRunningApps>3</maxRunningApps></user><queueMaxAppsDefault>9</queueMaxAppsDefault>
  <queuePlacementPolicy><rule name="nestedUserQueue"><rule name="default"/></rule></queuePlacementPolicy></allocations>
- {actions: "enqueue, reclaim", tiers: [{plugins: [{name: tdm}, {name: sla, arguments: {sla-waiting-time: 90m}}]}]}
- {kind: ConfigMap, data: {volcano-scheduler.conf: "actions: [preempt]"}}
total: ["vcores=960, memory=10Ti"]
cluster: ["blocks=2,racks = 4; nodes=8 gpus=8,cpus=96"]
slurm:
- "SwitchName=s0 Nodes=gpu[08-10,12] # near\nSwitchName=s1 \\\n Nodes=a,b[1-2]x[0-1]\nSwitchName=top Switches=s[0-1]\n"
- "BlockName=b1 Nodes=\"n[1-4]\"\r\nBlockSizes=4\r\n"
lldp:
- {lldp: [{interface: [{name: eth0, chassis: [{id: [{value: "02:00:00:00:00:01"}], name: [{value: leaf-7}]}]}]}]}
kubeconfig:
- {current-context: a, contexts: [{name: a, context: {cluster: b, user: c, namespace: d}}],
   clusters: [{name: b, cluster: {server: "https://127.0.0.1:6443/k8s", certificate-authority-data: YQ==, proxy-url: "http://[::1]:1"}}],
   users: [{name: c, user: {token: made-up, client-certificate-data: YQ==, client-key-data: YQ==}}]}
watch:
- |
  {"metadata":{"resourceVersion":"1"},"items":[{"metadata":{"name":"a"}}]}
  {"type":"MODIFIED","object":{"metadata":{"name":"a","resourceVersion":"2"}}}
  {"type":"DELETED","object":{"metadata":{"name":"a","resourceVersion":"3"}}}
- |
  {"metadata":{"resourceVersion":"1","continue":""},"items":[]}
  {"type":"ERROR","object":{"code":429,"message":"too many","details":{"retryAfterSeconds":5}}}
lease:
- {metadata: {resourceVersion: "1", labels: {}}, spec: {holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 2}}
metrics:
- {data: {resultType: vector, result: [{metric: {instance: "n1:9100", gpu: "0"}, value: [1, "71.5"]}]}}
- {items: [{describedObject: {name: n1}, timestamp: "2026-01-02T03:04:05Z", value: -71500m}]}
extender:
- {Nodes: {items: [{metadata: {name: n1}}]}, NodeNames: [n2], FailedNodes: {n3: hot}, Error: ""}
- [{Host: n1, Score: 7}]
grpc:
- "\n\x07\n\x01a\x10\x01\x18\x09"
- "\n\x0f\n\x01a\x12\n\x08\x02\x12\x06\n\x01b\x12\x01c"
- "\x12\x27\n\x0b\n\x01a\x5a\x06\n\x01b\x12\x01c\x12\x05\x2a\x03\n\x01d\x1a\x11\x12\x0f\n\x06memory\x12\x05\n\x031Gi"
- "\n\x0d\x09\0\0\0\0\0\0\x10\x3f\x42\x02\x08\x3c"
machine:
- {metadata: {name: a, ownerReferences: [{kind: MachineSet, name: b, controller: true}]}, spec: {providerID: c},
   status: {nodeRef: {name: n1}, failureMessage: none left}}
bid:
- {metadata: {annotations: {muster.dev/bid: '{"starts":"Later","reason":"quota","seconds":60}'}}}
log:
- |
  {"format":1,"time":"2026-01-02T03:04:05Z","workload":"team/train","kind":"Job","uid":"1","decision":"Admitted"}
  [pod/a] {"format":1,"time":"2026-01-02T03:05:05Z","workload":"team/train","decision":"Evicted","reason":"a","dryRun":true}
  {"format":1,"decision":"Pla{"format":1,"workload":"team/trains","decision":"Placed"}
stated_metrics:
- {heat: [71.5, "80", 1e3], load: 0.5}
credential:
- {kind: ExecCredential, apiVersion: client.authentication.k8s.io/v1, status: {token: made-up, expirationTimestamp: "2026-01-02T03:04:05Z"}}
- {kind: ExecCredential, apiVersion: client.authentication.k8s.io/v1, status: {clientCertificateData: "a\nb", clientKeyData: "c\n"}}
failure:
- {kind: Status, message: "pods \"a\" not\nfound", code: 404}
- "<html>\r\n<h1>502 Passerelle erronée</h1>\r\n</html>"
machine_group:
- group: {kind: MachinePool, metadata: {name: a, annotations: {
      cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "6",
      capacity.cluster-autoscaler.kubernetes.io/labels: "pool=gpu,zone=a", capacity.cluster-autoscaler.kubernetes.io/taints: "a=b:NoSchedule",
      cluster.x-k8s.io/autoscaling-options-scaledownunneededtime: 10m}},
    spec: {replicas: 0, providerIDList: [b], template: {spec: {failureDomain: c}}}}
  template: {status: {capacity: {cpu: "96", memory: 1Ti}, nodeInfo: {architecture: arm64}}}
grpc_frame:
- "grpc-status: 0\n\n\0\0\0\0\x0cfirst second"
- "grpc-status: 0\ngrpc-message: all%20is%20well\n\n\0\0\0\0\0"
- "grpc-message: 100%25 caf%C3%A9 %\ngrpc-status: 13\n\n"
usage:
- |
  {"data":{"resultType":"vector","result":[{"metric":{"queue":"a","namespace":"m","exported_namespace":"b","user":"=1+\"2\"","use":"owned","since":"1"},"value":[1,"7200"]},{"metric":{"queue":"may1","use":"lost","since":"1767225600000"},"value":[1,"60.5"]}]}}
  {"warnings":["partial"],"data":{"resultType":"vector","result":[]}}
  {"data":{"resultType":"vector","result":[{"metric":{"queue":"a","namespace":"b","user":"=1+\"2\"","use":"owned","since":"1"},"value":[1,"3600"]}]}}
- {data: {resultType: vector, result: [{metric: {queue: a, use: borrowed, since: "1"}, value: [1, "1e3"]}]}}
save:
- {kind: MusterMigration, version: 1, peer: kueue, cluster: "1", entries: [
   {way: in, uid: hook, path: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/a,
    before: {metadata: {name: a, uid: hook}, webhooks: [{clientConfig: {service: {namespace: b, name: c}}}]}},
   {way: in, uid: api, path: /apis/apiregistration.k8s.io/v1/apiservices/a, before: {metadata: {name: a}, spec: {}, status: {}}},
   {way: in, uid: crd, before: {kept: false, served: {v1beta1: true}, conversion: {strategy: Webhook, webhook: {}}}},
   {way: in, uid: pod, before: {finalizers: [kueue.x-k8s.io/managed]}}, {way: back, uid: pod, before: {gates: []}}]}
query:
- workloads?namespace=default&state=Pending&queue=team&search=a&sort=start&offset=0&limit=10
- workloads?labelSelector=tier+in+(a,b),!spot&user=&limit=1
- nodes?labelSelector=pool%3Dgpu&offset=2&limit=3
- queues?offset=1
- reservations?namespace=secret
- groups?limit=0
- clusters?labelSelector=region!%3Deu
- overview
- explanations/waits?namespace=default&kind=Job
- explanations/runs
yunikorn_route:
- partitions
- partition/default/queues
- partition/default/queue/root.default
- partition/default/queue/root.default/applications/running
- partition/default/queue/root.default/application/spark
- partition/default/applications/active
- partition/default/application/vast
- partition/default/nodes
- partition/default/node/b0-r0-n1
extender_call:
- {Pod: {metadata: {name: a, labels: {telemetry-policy: b}}, spec: {containers: [{}]}}, NodeNames: [b0-r0-n0, n2]}
- {Pod: {metadata: {name: a}}, Nodes: {items: [{metadata: {name: b0-r0-n1}}]}}
login: [Bearer made-up.1, basic YW5uOm1hZGUtdXA=]
address: ["127.0.0.1:8080", "[::1]:9443", ":80", "localhost:0"]
view:
- {view: workloads, time: "2026-01-02T03:04:05Z", items: [{namespace: a, name: b, state: Pending, created: "2026-01-01T03:04:05Z"},
   {namespace: a, name: c, started: "2026-01-02T03:04:00Z"}]}
- {view: nodes, levels: [a/rack], items: [{name: a, path: [r0], reserved: true, gpus: 8, freeGpus: 4, pods: [{namespace: a, name: b, rank: 0}]},
   {name: b, path: [r0], health: Ready, reserved: false, gpus: 8, freeGpus: 8}]}
- {view: queues, items: [{name: a, depth: 1, share: 0.5, resources: [{resource: cpu, used: 1.5, entitled: 2}]}]}
- {view: clusters, items: [{name: a, connected: true}]}
- {view: explanation, workload: {name: a, pods: 2, gpus: 16, position: 3, queue: b}, ahead: [{pods: 1, gpus: 8}], changes: [c]}
- {view: plan, starts: Later, evicts: [{name: a}], buys: [{group: b, nodes: 2}]}
