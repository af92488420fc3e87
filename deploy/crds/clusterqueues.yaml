apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterqueues.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ClusterQueue
    listKind: ClusterQueueList
    plural: clusterqueues
    singular: clusterqueue
    shortNames: [cq]
  conversion:
    strategy: None  # one schema holds the spellings of every version, and Muster reads them all
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: &subresources {status: {}}
      additionalPrinterColumns: &columns
        - name: Cohort
          type: string
          jsonPath: ".spec['cohortName','cohort']"
        - name: Strategy
          type: string
          jsonPath: .spec.queueingStrategy
          priority: 1
        - name: Pending Workloads
          type: integer
          jsonPath: .status.pendingWorkloads
        - name: Admitted Workloads
          type: integer
          jsonPath: .status.admittedWorkloads
          priority: 1
      schema: &schema
        openAPIV3Schema:
          description: Quota, and the rules by which workloads get it.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true  # so that Muster can report them
              properties:
                cohortName: {description: The cohort in which it lends and borrows., type: string}
                cohort: {description: The spelling of cohortName in v1beta1., type: string}
                namespaceSelector:
                  description: Whose workloads it takes. An empty selector takes all, and none takes none.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                queueingStrategy: {type: string, enum: [BestEffortFIFO, StrictFIFO], default: BestEffortFIFO}
                resourceGroups:
                  description: A pod set takes all the resources of one group from one flavor.
                  type: array
                  maxItems: 16
                  items:
                    type: object
                    required: [coveredResources, flavors]
                    properties:
                      coveredResources: {type: array, minItems: 1, maxItems: 64, items: {type: string}}
                      flavors:
                        description: In order of preference.
                        type: array
                        minItems: 1
                        maxItems: 64
                        items:
                          type: object
                          required: [name, resources]
                          properties:
                            name: {type: string}
                            resources:
                              type: array
                              maxItems: 64
                              items:
                                type: object
                                required: [name, nominalQuota]
                                properties:
                                  name: {type: string}
                                  nominalQuota: &quantity {x-kubernetes-preserve-unknown-fields: true}
                                  borrowingLimit: *quantity
                                  lendingLimit: *quantity
                flavorFungibility:
                  type: object
                  properties:
                    whenCanBorrow: {type: string, enum: [MayStopSearch, TryNextFlavor, Borrow]}
                    whenCanPreempt: {type: string, enum: [MayStopSearch, TryNextFlavor, Preempt]}
                    preference: {type: string, enum: [BorrowingOverPreemption, PreemptionOverBorrowing]}
                preemption:
                  type: object
                  properties:
                    withinClusterQueue: {type: string, enum: [Never, LowerPriority, LowerOrNewerEqualPriority]}
                    reclaimWithinCohort: {type: string, enum: [Never, LowerPriority, Any]}
                    borrowWithinCohort:
                      type: object
                      properties:
                        policy: {type: string, enum: [Never, LowerPriority]}
                        maxPriorityThreshold: {type: integer, format: int32}
                admissionChecks: {type: array, items: {type: string}}
                admissionChecksStrategy:
                  type: object
                  properties:
                    admissionChecks:
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [name]
                        properties:
                          name: {type: string}
                          onFlavors: {type: array, items: {type: string}}
                admissionScope:
                  type: object
                  properties:
                    admissionMode: {type: string, enum: [UsageBasedAdmissionFairSharing, NoAdmissionFairSharing]}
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
