"""Where the table lies among the lines of a file or sheet."""
