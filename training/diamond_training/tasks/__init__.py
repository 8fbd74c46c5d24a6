"""Fits, cross-validates and exports a model for each task."""
