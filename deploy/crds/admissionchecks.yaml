apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: admissionchecks.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: AdmissionCheck
    listKind: AdmissionCheckList
    plural: admissionchecks
    singular: admissioncheck
    shortNames: [ac]
  conversion:
    strategy: None  # one schema holds the spellings of every version, and Muster reads them all
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: &subresources {status: {}}
      schema: &schema
        openAPIV3Schema:
          description: A test by another controller, which a workload must pass once it has quota.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [controllerName]
              properties:
                controllerName:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: controllerName cannot change}]
                parameters: {type: object, x-kubernetes-preserve-unknown-fields: true}
                retryDelayMinutes: {description: It has no effect., type: integer}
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
