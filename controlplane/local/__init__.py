"""Runs Leastwise on one machine: embedded servers, a sandbox cluster, and their supervision."""
