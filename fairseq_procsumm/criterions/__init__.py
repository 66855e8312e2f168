"""The losses that fairseq registers."""
