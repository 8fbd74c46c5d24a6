"""Reproduces the published study, and shows what its figures hide."""
