"""What tests share. The fixtures are in this package's modules, which tests/conftest.py loads."""

import time


def until(probe, what, seconds=30, pause=0.05):
    """Call `probe` until it returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Not within {seconds} s: {what}")
        time.sleep(pause)
    return result
