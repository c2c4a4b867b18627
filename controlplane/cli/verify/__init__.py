"""The parts of `leastwise verify-grant`. Nothing here may import Django, or call a Leastwise server."""
