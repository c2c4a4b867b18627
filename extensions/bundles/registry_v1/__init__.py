"""All that is particular to OLM's registry+v1 bundles. `renderer` is the way in."""
