"""Tests on a node that runs real pods. `./dev e2e` starts it, and runs them."""
