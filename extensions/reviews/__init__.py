"""Reviewing accounts: surveying what each holds, noticing changes, and laying the result out for people."""
