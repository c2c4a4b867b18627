"""Prometheus metrics: sums that every process adds to in Redis, and gauges that are read at each scrape."""
