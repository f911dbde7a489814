import pytest
import xp_kokkos as xp

DEVICES = xp.__array_namespace_info__().devices()


@pytest.fixture(params=DEVICES, ids=str)
def device(request):
    """The CPU, and the device too if Kokkos has one."""
    return request.param
