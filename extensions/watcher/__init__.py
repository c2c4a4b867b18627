"""The long-running process that notices work. It only wakes workers."""
