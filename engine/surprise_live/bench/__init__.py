"""Measuring latency as it is on stage. `benchmarks/` adds the peers to these."""
