"""From files and frames to typed columns, streamed in batches."""
