"""Benchmarks. Each module has `run(mocap)`, which returns its section of docs/benchmarks.md."""
