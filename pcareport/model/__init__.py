"""From a table to a model: accumulating, screening, fitting and storage."""
