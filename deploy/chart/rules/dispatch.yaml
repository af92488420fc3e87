- {apiGroups: [kueue.x-k8s.io], resources: [multikueueclusters, multikueueconfigs], verbs: [list, watch]}
- {apiGroups: [kueue.x-k8s.io], resources: [admissionchecks/status, multikueueclusters/status], verbs: [patch]}
- {apiGroups: [batch, batch.volcano.sh], resources: [jobs/status], verbs: [patch]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets/status], verbs: [patch]}
- apiGroups: [kubeflow.org]
  resources: [jaxjobs/status, mpijobs/status, paddlejobs/status, pytorchjobs/status, tfjobs/status, xgboostjobs/status]
  verbs: [patch]
- {apiGroups: [trainer.kubeflow.org], resources: [trainjobs/status], verbs: [patch]}
- {apiGroups: [ray.io], resources: [rayclusters/status, rayjobs/status, rayservices/status], verbs: [patch]}
- {apiGroups: [workload.codeflare.dev], resources: [appwrappers/status], verbs: [patch]}
