"""One pass over one extension: bring the cluster to what was declared, and say where it stands."""
