"""Each module here has `make_model` and `calculator`, and runs in its package's environment."""
