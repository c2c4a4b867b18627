"""File-based catalogs: reading them, ordering versions, and choosing a bundle."""
