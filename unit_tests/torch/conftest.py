import pytest
import torch

pytest.register_assert_rewrite("reference")


@pytest.fixture(autouse=True)
def seeded():
    """Every test draws the same weights, whichever tests ran before it."""
    torch.manual_seed(0)
