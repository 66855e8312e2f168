"""Network parts in plain torch."""
