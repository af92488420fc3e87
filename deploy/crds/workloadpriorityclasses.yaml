apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadpriorityclasses.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: WorkloadPriorityClass
    listKind: WorkloadPriorityClassList
    plural: workloadpriorityclasses
    singular: workloadpriorityclass
    shortNames: [wpc]
  conversion:
    strategy: None  # one schema holds the spellings of every version, and Muster reads them all
  versions:
    - name: v1beta2
      served: true
      storage: true
      additionalPrinterColumns: &columns
        - name: Value
          type: integer
          jsonPath: .value
      schema: &schema
        openAPIV3Schema:
          description: A priority for queueing and preemption, which leaves the pods' own as it is.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            value: {type: integer, format: int32}
            description: {type: string, maxLength: 2048}
    - name: v1beta1
      served: true
      storage: false
      schema: *schema
      additionalPrinterColumns: *columns
