"""A real Kubernetes control plane on loopback, with simulated pods and example extensions."""
