"""Where rain comes from, and the field of it that a period brought."""
