# No create: a replica that is stopping would register again what Helm has just removed.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [muster]
  verbs: [patch]
