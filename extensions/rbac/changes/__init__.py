"""Whether a change gains power. One that is not known to be harmless does."""
