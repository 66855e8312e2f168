"""The `procsumm` command. Modules here import heavy libraries only when they run."""
