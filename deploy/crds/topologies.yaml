apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: topologies.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Topology
    listKind: TopologyList
    plural: topologies
    singular: topology
    shortNames: [topo]
  conversion:
    strategy: None  # every version has the same fields
  versions:
    - name: v1beta2
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          description: The levels of a network, each named by a node label.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [levels]
              properties:
                levels:
                  description: Widest first, such as block, rack, node.
                  type: array
                  minItems: 1
                  maxItems: 16
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required: [nodeLabel]
                    properties:
                      nodeLabel:
                        description: The label whose value names a node's domain at this level.
                        type: string
                        minLength: 1
                        maxLength: 317
                        pattern: '^([a-z0-9]([a-z0-9.-]*[a-z0-9])?/)?[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$'
                  x-kubernetes-validations:
                    - message: a label may name only one level
                      rule: self.all(a, self.exists_one(b, a.nodeLabel == b.nodeLabel))
                    - message: kubernetes.io/hostname may only be the last level
                      rule: >-
                        self.all(level, level.nodeLabel != 'kubernetes.io/hostname' ||
                        level == self[size(self) - 1])
                    - message: levels may change only while the last is kubernetes.io/hostname
                      rule: >-
                        self == oldSelf || [self, oldSelf].all(levels,
                        levels[size(levels) - 1].nodeLabel == 'kubernetes.io/hostname')
    - {name: v1beta1, served: true, storage: false, schema: *schema}
    - {name: v1alpha1, served: true, storage: false, schema: *schema}
