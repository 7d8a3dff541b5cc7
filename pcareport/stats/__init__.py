"""Statistics: numpy in, numbers out. No polars, text or files."""
