apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloads.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: Workload
    listKind: WorkloadList
    plural: workloads
    singular: workload
    shortNames: [kwl, kueueworkload, kueueworkloads]
  conversion:
    strategy: None  # one schema holds the spellings of every version, and Muster reads them all
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: &subresources {status: {}}
      additionalPrinterColumns: &columns
        - name: Queue
          type: string
          jsonPath: .spec.queueName
        - name: Reserved in
          type: string
          jsonPath: .status.admission.clusterQueue
        - name: Admitted
          type: string
          jsonPath: .status.conditions[?(@.type=='Admitted')].status
        - name: Finished
          type: string
          jsonPath: .status.conditions[?(@.type=='Finished')].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      selectableFields: &fields [{jsonPath: .status.admission.clusterQueue}]
      schema: &schema
        openAPIV3Schema:
          description: The record of one queued Job, group or pod, and of its admission.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true  # so that Muster can report them
              properties:
                queueName: {type: string}
                priority: {type: integer, format: int32}
                active:
                  description: False evicts it, and keeps it out of its queue.
                  type: boolean
                  default: true
                maximumExecutionTimeSeconds: {type: integer, format: int32, minimum: 1}
                podSets:
                  type: array
                  minItems: 1
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ['True', 'False', Unknown]}
                admission:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    clusterQueue: {type: string}
                admissionChecks:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, state]
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name: {type: string}
                      state: {type: string, enum: [Pending, Ready, Retry, Rejected]}
    - name: v1beta1
      served: true
      storage: false
      schema: *schema
      subresources: *subresources
      additionalPrinterColumns: *columns
      selectableFields: *fields
