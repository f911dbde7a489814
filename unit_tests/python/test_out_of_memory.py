"""Running out of memory is a MemoryError, never the end of the process."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

PRELUDE = """
import ctypes
import os
import resource
import xp_kokkos as xp

def leave_room(room):
    with open("/proc/self/statm") as status:
        used = int(status.read().split()[0]) * resource.getpagesize()
    hard_limit = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (used + room, hard_limit))
"""


def run(script):
    subprocess.run([sys.executable, "-c", PRELUDE + script], check=True, timeout=120)


@pytest.mark.parametrize("size", [2, 1000])
@pytest.mark.parametrize("free", ["tape.reset()", "del y", "del tape"])
def test_freeing_a_tape_needs_no_memory(size, free):
    run(f"""
tape = xp.Tape()
x = tape.leaf(xp.ones({size}, device="cpu"))
y = x * x
leave_room(128 << 20)
try:
    while True:
        y = y * y
except MemoryError:
    {free}
z = x
for _ in range(5000):
    z = z * z
assert z[0] == 1
""")


def test_the_first_exception_of_a_process_needs_no_memory():
    # The first call fills nanobind's caches, which it cannot do without memory.
    run("""
xp.ones(1000, device="cpu")
malloc = ctypes.CDLL(None).malloc
malloc.restype = ctypes.c_void_p
leave_room(0)
for size in range(1024, 0, -8):
    while malloc(size):
        pass
try:
    xp.ones(100000, device="cpu")
except MemoryError:
    os._exit(0)
os._exit(1)
""")


@pytest.mark.parametrize("function", ["concat", "stack"])
def test_a_list_of_arrays_that_does_not_fit(function):
    run(f"""
arrays = [xp.ones(2, device="cpu")] * 2_000_000
leave_room(16 << 20)
try:
    xp.{function}(arrays)
except MemoryError:
    os._exit(0)
os._exit(1)
""")


@pytest.mark.parametrize("length", [200003, 3**11])
@pytest.mark.parametrize("function", ["fft", "irfft"])
def test_a_transform_whose_plan_does_not_fit(function, length):
    run(f"""
x = xp.ones({length}, dtype=xp.complex128, device="cpu")
try:
    xp.fft.fft(x[:8] + xp.sum(x))
except xp.StateError:
    os._exit(0)
refusals, no_limit = 0, resource.getrlimit(resource.RLIMIT_AS)
for megabytes in range(1, 100):
    leave_room(megabytes << 20)
    try:
        y = xp.fft.{function}(x, n={length})
    except MemoryError:
        refusals += 1
        resource.setrlimit(resource.RLIMIT_AS, no_limit)
    else:
        os._exit(0 if refusals else 1)
os._exit(1)
""")
