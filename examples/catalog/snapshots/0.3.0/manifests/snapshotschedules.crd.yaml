apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: snapshotschedules.examples.leastwise.io
spec:
  group: examples.leastwise.io
  scope: Namespaced
  names:
    kind: SnapshotSchedule
    plural: snapshotschedules
    singular: snapshotschedule
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: When to copy a volume, and how many copies to keep.
          type: object
          properties:
            spec:
              type: object
              required: [claimName, schedule]
              properties:
                claimName:
                  description: The volume claim to copy.
                  type: string
                schedule:
                  description: When to copy it, as a cron expression.
                  type: string
                keep:
                  description: How many copies to keep.
                  type: integer
