"""From cells to checked stones."""
