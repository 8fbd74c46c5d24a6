"""The dashboard for one person on their own computer. Only its routes change anything, and `serve` never loads it."""
