"""Pulls bundle and catalog images from OCI registries. Nothing here imports Django."""
