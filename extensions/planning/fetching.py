from extensions.sources.pulls import PullPending

__all__ = ["PullPending"]
