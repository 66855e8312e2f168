"""The systems and engines that the benchmarks compare with."""
