# The account that `muster run` needs inside a cluster, and all that it may do.
apiVersion: v1
kind: ServiceAccount
metadata: {name: muster, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster}
rules:
- apiGroups: [""]
  resources:
    [limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, resourcequotas]
  verbs: [list, watch]
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods/binding], verbs: [create]}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
# Pods get their devices and volumes before they are bound.
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates, resourceslices]
  verbs: [list, watch]
- {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [create, patch]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims/binding, resourceclaims/status], verbs: [patch]}
- {apiGroups: [storage.k8s.io], resources: [csidrivers, csinodes, csistoragecapacities, storageclasses], verbs: [list, watch]}
- {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [patch]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [volcano-vgpu-device-config], verbs: [list, watch]}
# Telemetry policies read metrics and label nodes. Extenders are sent the whole pod.
- {apiGroups: [telemetry.intel.com], resources: [taspolicies], verbs: [list, watch]}
- {apiGroups: [telemetry.intel.com], resources: [taspolicies/status], verbs: [patch]}
- {apiGroups: [custom.metrics.k8s.io], resources: ["*"], verbs: [get, list]}
- {apiGroups: [""], resources: [nodes], verbs: [patch]}
- {apiGroups: [""], resources: [pods], verbs: [get]}
# The brake; and what became of deleted work, for those that depend on it.
- {apiGroups: [""], resources: [configmaps], resourceNames: [muster-brake, muster-history], verbs: [list, watch, create, patch]}
# Jobs are resumed and suspended. Bare pods are ungated and evicted.
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch, patch]}
- {apiGroups: [batch], resources: [jobs/status], verbs: [patch]}
- {apiGroups: [""], resources: [pods], verbs: [patch, delete]}
# For dry runs, which show what admission adds to a template, and for an autoscaler's placeholders.
- {apiGroups: [""], resources: [pods], verbs: [create]}
- apiGroups: [kueue.x-k8s.io]
  resources:
    [admissionchecks, clusterqueues, cohorts, localqueues, resourceflavors, topologies, workloadpriorityclasses]
  verbs: [list, watch]
- {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list, watch, create, patch, delete]}
- apiGroups: [kueue.x-k8s.io]
  resources: [clusterqueues/status, cohorts/status, localqueues/status, workloads/status]
  verbs: [patch]
# Frameworks are resumed and suspended. Add a rule for each kind that you describe yourself.
- {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch]}
- {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list, watch]}
- {apiGroups: [flink.apache.org], resources: [flinkdeployments], verbs: [list, watch]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: &suspend [list, watch, patch]}
- {apiGroups: [kubeflow.org], resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs], verbs: *suspend}
- {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: *suspend}
- {apiGroups: [trainer.kubeflow.org], resources: [clustertrainingruntimes, trainingruntimes], verbs: [list, watch]}
- {apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: *suspend}
- {apiGroups: [sparkoperator.k8s.io], resources: [sparkapplications], verbs: *suspend}
- {apiGroups: [workload.codeflare.dev], resources: [appwrappers], verbs: *suspend}
- {apiGroups: [scheduling.k8s.io], resources: [compositepodgroups, podgroups, workloads], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [compositepodgroups/status, podgroups/status], verbs: [patch]}
- {apiGroups: [scheduling.x-k8s.io], resources: [elasticquotas, podgroups], verbs: [list, watch]}
- {apiGroups: [scheduling.x-k8s.io], resources: [elasticquotas/status, podgroups/status], verbs: [patch]}
- {apiGroups: [scheduler.grove.io], resources: [podgangs], verbs: [list, watch]}
# Volcano and YuniKorn. The controller of Volcano Jobs needs rbac-volcano-jobs.yaml as well.
- {apiGroups: [batch.volcano.sh], resources: [cronjobs, jobs], verbs: [list, watch]}
- {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [list, watch]}
- {apiGroups: [flow.volcano.sh], resources: [jobflows, jobtemplates], verbs: [list, watch]}
- {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [list, watch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues], verbs: [list, watch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues/status], verbs: [patch]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [yunikorn-configs, yunikorn-defaults], verbs: [list, watch]}
# Only with --webhook.
- apiGroups: [admissionregistration.k8s.io]
  resources: &webhooks [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [create]
- {apiGroups: [admissionregistration.k8s.io], resources: *webhooks, resourceNames: [muster], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster}
subjects: [{kind: ServiceAccount, name: muster, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: muster, namespace: kube-system}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster], verbs: [get, update]}
# Only with --webhook.
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [muster-webhook], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: muster, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: muster}
subjects: [{kind: ServiceAccount, name: muster, namespace: kube-system}]
