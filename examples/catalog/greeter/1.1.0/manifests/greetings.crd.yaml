apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: greetings.examples.leastwise.io
spec:
  group: examples.leastwise.io
  scope: Namespaced
  names:
    kind: Greeting
    plural: greetings
    singular: greeting
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: A message to publish in a ConfigMap.
          type: object
          properties:
            spec:
              type: object
              required: [message]
              properties:
                message:
                  description: What to say.
                  type: string
