"""A node that runs real pods, as an unprivileged user in namespaces of its own. Only starting it takes root."""
