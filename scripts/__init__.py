"""Recipes and benchmarks. Run the modules from the checkout, with `python -m`."""
