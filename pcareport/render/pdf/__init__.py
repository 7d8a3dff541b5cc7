"""Printing a page, with either of two engines."""
