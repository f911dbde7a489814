"""Tools around xp_benchmarks: regression tracking, and the comparison with Python peers."""
