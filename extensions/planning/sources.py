from extensions.sources import choose_bundle
from extensions.sources.catalog import SELF_CERTIFIED, is_overdue

__all__ = ["SELF_CERTIFIED", "choose_bundle", "is_overdue"]
