"""Objects on a cluster, which others write to as well."""
