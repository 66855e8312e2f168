"""Converts public corpora, as distributed, to records. Run as `python -m preprocess.NAME`."""
