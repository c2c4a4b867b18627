"""What a person can do. Each action checks access, and records who did it in the same transaction.

Actions refuse with Django's `ValidationError` (keyed by field) or `PermissionDenied`, or with an error
from `extensions.actions.errors`.
"""
