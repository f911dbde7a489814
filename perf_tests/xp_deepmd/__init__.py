"""The DeePMD example beside DeePMD-kit's PyTorch back end."""
