from extensions.compat.client import RestClient

__all__ = ["RestClient"]
