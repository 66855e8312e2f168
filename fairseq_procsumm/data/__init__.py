"""Prepared folders, tokenizers and batches."""
