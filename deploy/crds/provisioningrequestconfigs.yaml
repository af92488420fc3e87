apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: provisioningrequestconfigs.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ProvisioningRequestConfig
    listKind: ProvisioningRequestConfigList
    plural: provisioningrequestconfigs
    singular: provisioningrequestconfig
  conversion:
    strategy: None
  versions:
    - name: v1beta2
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          description: How an admission check asks another autoscaler for a workload's nodes.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [provisioningClassName]
              x-kubernetes-preserve-unknown-fields: true
              properties:
                provisioningClassName: {type: string, maxLength: 253}
                parameters: {type: object, maxProperties: 100, additionalProperties: {type: string}}
                managedResources:
                  description: Only the pod sets that ask for one of these are in the request.
                  type: array
                  items: {type: string}
                retryStrategy:
                  type: object
                  properties:
                    backoffLimitCount: {type: integer, minimum: 0}
                    backoffBaseSeconds: {type: integer, minimum: 0}
                    backoffMaxSeconds: {type: integer, minimum: 0}
    - name: v1beta1
      served: true
      storage: false
      schema: *schema
