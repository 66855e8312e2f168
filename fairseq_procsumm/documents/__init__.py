"""Users' own files to records, and summaries back into formats that people read."""
