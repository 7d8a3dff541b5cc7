"""From findings to pages, workbooks and messages."""
