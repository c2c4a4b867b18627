"""Structural schemas: those of CRDs, and those of Kubernetes' built-in kinds."""
