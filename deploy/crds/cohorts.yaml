apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cohorts.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Cohort
    listKind: CohortList
    plural: cohorts
    singular: cohort
    shortNames: [co]
  conversion:
    strategy: None  # one schema holds the spellings of every version, and Muster reads them all
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: &subresources {status: {}}
      schema: &schema
        openAPIV3Schema:
          description: Queues that lend to each other, with any quota that they share on top.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true  # so that Muster can report them
              properties:
                parentName: {description: The cohort that this one is a part of., type: string}
                parent: {description: The spelling of parentName in v1alpha1., type: string}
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
                fairSharing:
                  type: object
                  properties:
                    weight:
                      description: Its part of what is shared, beside its siblings' weights. 1 by default.
                      x-kubernetes-preserve-unknown-fields: true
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
    - name: v1beta1
      served: true
      storage: false
      schema: *schema
      subresources: *subresources
    - name: v1alpha1
      served: true
      storage: false
      schema: *schema
      subresources: *subresources
