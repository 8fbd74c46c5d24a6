"""The stones that a model learns from."""
