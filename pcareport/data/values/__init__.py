"""What a cell means: numbers and dates as people type them."""
