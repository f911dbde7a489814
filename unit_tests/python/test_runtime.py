"""Threads, exit and import order, each in an interpreter of its own."""

import importlib.util
import os
import subprocess
import sys
import textwrap

import pytest


def run(program, threads=2):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        env=os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"},
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_arrays_alive_at_exit():
    run("""
        import atexit, ctypes
        import numpy as np
        atexit.register(lambda: xp.sum(x))
        import xp_kokkos as xp
        tape = xp.Tape()
        x = tape.leaf(xp.asarray(np.ones(10**5)))
        cycle = [xp.custom_gradient(xp.exp, lambda g, x: g)(x), tape]
        cycle.append(np.from_dlpack(xp.ones(9), device="cpu"))
        cycle.append(cycle)
        leaked = xp.ones(9) * x[0].to_device(xp.default_device())
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(leaked))
    """)


@pytest.mark.parametrize("size", [10, 10**6])
def test_daemon_threads_at_exit(size):
    run(f"""
        import threading, time
        import numpy as np, xp_kokkos as xp
        tape = xp.Tape()
        custom = xp.custom_gradient(lambda x: xp.tanh(x), lambda g, x: g * x)
        def work():
            while True:
                xp.value_and_grad(lambda x: xp.sum(custom(x)))(xp.asarray(np.ones({size})))
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
    """)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_threads_share_a_tape(threads):
    assert (
        run(
            f"""
        from concurrent.futures import ThreadPoolExecutor
        import xp_kokkos as xp
        tape = xp.Tape()
        x = xp.ones(10**5, requires_grad=True, tape=tape)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda k: tape.backward(xp.sum(k * x * x)), range(100)))
        # A device has threads of its own.
        assert xp.default_device() != xp.Device("cpu") or xp.concurrency() == {threads}
        print(xp.unique_values(x.grad).tolist())
    """,
            threads,
        )
        == "[9900.0]\n"
    )


def test_kernels_release_the_gil():
    # With so long an interval, the other thread runs only if a call lets go of the GIL.
    assert (
        run("""
        import sys, threading
        import xp_kokkos as xp
        x = xp.ones(10**6)
        sys.setswitchinterval(1000)
        go, ran = threading.Event(), []
        threading.Thread(target=lambda: (go.wait(), ran.append(1))).start()
        go.set()
        for _ in range(2000):
            if not ran:
                xp.tanh(x)
        print(ran)
    """)
        == "[1]\n"
    )


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
@pytest.mark.parametrize("imports", ["torch, xp_kokkos as xp", "xp_kokkos as xp, torch"])
def test_beside_pytorch(imports):
    run(f"""
        import {imports}
        for threads in (2, 1, 5):
            torch.set_num_threads(threads)
            t = torch.rand(600, 600, dtype=torch.float64)
            x = xp.asarray(t)
            assert torch.allclose(torch.from_dlpack(xp.tanh(x @ x / 600)), torch.tanh(t @ t / 600))
            ids = torch.randint(50, (10**6,))
            assert xp.bincount(xp.asarray(ids)).tolist() == torch.bincount(ids).tolist()
            assert torch.get_num_threads() == threads
    """)
