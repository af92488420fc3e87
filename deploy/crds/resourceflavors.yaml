apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceflavors.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ResourceFlavor
    listKind: ResourceFlavorList
    plural: resourceflavors
    singular: resourceflavor
    shortNames: [flavor, flavors, rf]
  conversion:
    strategy: None  # every version has the same fields
  versions:
    - name: v1beta2
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          description: A kind of node, such as one GPU model, that quota can be given for.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                nodeLabels:
                  description: The labels that every node of this flavor has.
                  type: object
                  maxProperties: 8
                  x-kubernetes-map-type: atomic
                  additionalProperties: {type: string}
                nodeTaints:
                  description: Taints that a pod must tolerate to get this flavor.
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required: [key, effect]
                    properties:
                      key: {type: string}
                      value: {type: string}
                      effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                      timeAdded: {type: string, format: date-time}
                tolerations:
                  description: Tolerations that pods gain with this flavor.
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      operator: {type: string, enum: ['', Equal, Exists]}
                      value: {type: string}
                      effect: {type: string, enum: ['', NoSchedule, PreferNoSchedule, NoExecute]}
                      tolerationSeconds: {type: integer, format: int64}
                topologyName:
                  description: The Topology that these nodes are arranged in.
                  type: string
                  maxLength: 253
                  pattern: '^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$'
              x-kubernetes-validations:
                - message: a flavor with a topologyName needs at least one node label
                  rule: '!has(self.topologyName) || (has(self.nodeLabels) && size(self.nodeLabels) > 0)'
          # Here and not on the field, so that removing the field or the whole spec is a change too.
          x-kubernetes-validations:
            - message: topologyName cannot change once it is set
              rule: >-
                !has(oldSelf.spec) || !has(oldSelf.spec.topologyName) ||
                (has(self.spec) && has(self.spec.topologyName) &&
                self.spec.topologyName == oldSelf.spec.topologyName)
    - {name: v1beta1, served: true, storage: false, schema: *schema}
