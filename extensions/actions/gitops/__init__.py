"""Applying and exporting declarations. Every change goes through the action that a person would use for it."""
