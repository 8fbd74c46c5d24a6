"""Stock files in and out."""
