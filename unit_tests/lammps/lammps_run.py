"""Runs a LAMMPS script in a folder of its own, and reads what it printed and dumped."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np


@functools.cache
def was_built_with(pattern):
    usage = subprocess.run([os.environ["XP_LMP"], "-h"], capture_output=True, text=True, check=True)
    return re.search(pattern, usage.stdout) is not None


class Run:
    def __init__(self, script, style, kokkos=False, ranks=1, threads=1, package=(), **variables):
        command = [os.environ["XP_LMP"], "-in", "in", "-log", "none", "-var", "style", style]
        for name, value in variables.items():
            command += ["-var", name, str(value)]
        if kokkos:
            has_gpu = was_built_with("KOKKOS package API:.*(CUDA|HIP|SYCL)")
            processors = ["g", "1"] if has_gpu else ["t", str(threads)]
            command += ["-k", "on", *processors, "-sf", "kk"]
            command += ["-pk", "kokkos", "neigh", "half", "newton", "on", *package]
        if ranks > 1:
            mpiexec = os.environ.get("XP_MPIEXEC") or shutil.which("mpiexec")
            if not mpiexec or was_built_with("MPI STUBS"):
                raise unittest.SkipTest("there is no mpiexec, or this LAMMPS has no MPI")
            command = [mpiexec, "-n", str(ranks), *command]
        environment = os.environ | {
            "OMP_NUM_THREADS": str(threads),
            "OMP_PROC_BIND": "false",
            "OMP_WAIT_POLICY": "passive",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            # Open MPI then starts no daemon for one rank, and looks for no network hardware.
            "OMPI_MCA_ess_singleton_isolated": "1",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        }
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in").write_text(script)
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            self.files = {
                path.name: path.read_text(errors="replace") for path in Path(folder).iterdir()
            }
            self.dump = self.files.get("atoms.dump", "")
        self.status = done.returncode
        self.output = done.stdout + done.stderr
        if re.search("MOLECULE package which is not enabled", self.output):
            raise unittest.SkipTest("this LAMMPS has no MOLECULE package")

    def thermo(self):
        assert self.status == 0, self.output
        tables = re.findall(r"^ *Step .*?\n(.*?)^Loop time", self.output, re.S | re.M)
        lines = [line for table in tables for line in table.splitlines()]
        return np.loadtxt([line for line in lines if not line.startswith("WARNING")], ndmin=2)

    def last_frame(self):
        assert self.status == 0, self.output
        return np.loadtxt(self.dump.rsplit("ITEM: ATOMS", 1)[1].splitlines()[1:])
