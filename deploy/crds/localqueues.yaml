apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: localqueues.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: LocalQueue
    listKind: LocalQueueList
    plural: localqueues
    singular: localqueue
    shortNames: [queue, queues, lq]
  conversion:
    strategy: None  # one schema holds the spellings of every version, and Muster reads them all
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: &subresources {status: {}}
      additionalPrinterColumns: &columns
        - name: ClusterQueue
          type: string
          jsonPath: .spec.clusterQueue
        - name: Pending Workloads
          type: integer
          jsonPath: .status.pendingWorkloads
        - name: Admitted Workloads
          type: integer
          jsonPath: .status.admittedWorkloads
      schema: &schema
        openAPIV3Schema:
          description: A namespace's way into a ClusterQueue.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true  # so that Muster can report them
              properties:
                clusterQueue:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: clusterQueue cannot change}]
                fairSharing:
                  type: object
                  properties:
                    weight:
                      description: Its part of what is shared, beside its siblings' weights. 1 by default.
                      x-kubernetes-preserve-unknown-fields: true
                stopPolicy:
                  description: Hold admits nothing new. HoldAndDrain also evicts what runs.
                  type: string
                  enum: [None, Hold, HoldAndDrain]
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
                pendingWorkloads: {type: integer}
                reservingWorkloads: {type: integer}
                admittedWorkloads: {type: integer}
    - name: v1beta1
      served: true
      storage: false
      schema: *schema
      subresources: *subresources
      additionalPrinterColumns: *columns
