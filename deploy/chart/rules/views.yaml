- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get]}
# No create: a replica that is stopping would register again what Helm has just removed.
- {apiGroups: [apiregistration.k8s.io], resources: [apiservices], resourceNames: [v1.views.muster.dev], verbs: [patch]}
