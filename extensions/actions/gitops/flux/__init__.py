"""Flux's HelmRelease, with the sources and the values that it refers to, as a declaration."""
