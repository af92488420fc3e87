apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multikueueclusters.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: MultiKueueCluster
    listKind: MultiKueueClusterList
    plural: multikueueclusters
    singular: multikueuecluster
    shortNames: [mkc]
  conversion:
    strategy: None  # one schema holds the spellings of every version, and Muster reads them all
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: &subresources {status: {}}
      additionalPrinterColumns: &columns
        - name: Connected
          type: string
          jsonPath: .status.conditions[?(@.type=='Active')].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema: &schema
        openAPIV3Schema:
          description: A worker cluster, and the Secret by which the manager reaches it.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v1beta1
      served: true
      storage: false
      schema: *schema
      subresources: *subresources
      additionalPrinterColumns: *columns
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multikueueconfigs.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: MultiKueueConfig
    listKind: MultiKueueConfigList
    plural: multikueueconfigs
    singular: multikueueconfig
    shortNames: [mkconf]
  conversion:
    strategy: None
  versions:
    - name: v1beta2
      served: true
      storage: true
      schema: &list_schema
        openAPIV3Schema:
          description: The workers among which an admission check chooses, the preferred one first.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [clusters]
              x-kubernetes-preserve-unknown-fields: true
              properties:
                clusters: {type: array, minItems: 1, maxItems: 20, items: {type: string}}
    - name: v1beta1
      served: true
      storage: false
      schema: *list_schema
