"""Stones in; quotes, cut grades and explanations out."""
