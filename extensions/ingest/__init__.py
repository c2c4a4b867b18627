"""What the pull workers do: refresh catalogs, and pull bundle images."""
