"""The job that keeps an extension set's members declared, and releases them in their turn."""
