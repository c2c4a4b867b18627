apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: notices.noticeboard.examples.leastwise.io
spec:
  group: noticeboard.examples.leastwise.io
  scope: Namespaced
  names: {kind: Notice, plural: notices, singular: notice}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: A message to publish in a ConfigMap.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [message]
              properties:
                message: {type: string, description: What to say.}
                signWith: &signWith
                  description: A Secret whose entry `key` signs the message.
                  type: string
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
            status: &status {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v1alpha1
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: A message to publish in a ConfigMap.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [text]
              properties:
                text: {type: string, description: What to say.}
                signWith: *signWith
            status: *status
