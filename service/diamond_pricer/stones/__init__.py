"""What a stone is: its fields, their spellings and bounds, and its row of numbers."""
