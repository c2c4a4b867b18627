from extensions.errors import InputError


class BackupError(InputError):
    """A backup could not be made or restored. The message says why, and what to do about it."""
