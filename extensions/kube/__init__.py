"""The Kubernetes API server, as an installer and as the control plane see it."""
