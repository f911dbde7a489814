"""Runs NumPy, PyTorch, JAX and torch_scatter beside xp. scripts/peers is the entry point."""
