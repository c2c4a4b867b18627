from extensions.errors import InputError


class StartError(InputError):
    """Something could not be started. The message says why, and what to do about it."""
