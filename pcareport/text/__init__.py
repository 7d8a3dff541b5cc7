"""Notes and numbers as text: the catalogues, their translator, and the fonts."""
