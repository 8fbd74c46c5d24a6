"""The algorithms that learn prices and cut grades."""
