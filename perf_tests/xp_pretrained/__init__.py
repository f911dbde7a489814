"""Compares converted PyTorch potentials with their own packages; see scripts/pretrained."""
