"""Pages, styles, formulas and the two language catalogues."""
