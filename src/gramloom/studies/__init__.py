"""Methods by problems by seeds, and the statistics that compare them."""
