"""scripts/check-cuda finds in PTX what it says it finds."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts/lib"))

import check_kernels
import ptx


def kernel(mechanism, policy, parameters, namespace="2xp"):
    launch = f"cuda_parallel_launch_{mechanism}_memory"
    functor = f"N{namespace}7FunctorE"
    name = f"_ZN6Kokkos4Impl{len(launch)}{launch}I{functor}{len(policy)}{policy}EEvT_"
    listed = ",\n".join(f"\t.param {text.format(name + '_param')}" for text in parameters)
    return f".entry {name}(\n{listed}\n)\n.maxntid 256, 1, 1\n{{\n\tret;\n}}\n"


class Closures(unittest.TestCase):
    def test_parameters_add_up(self):
        module = kernel(
            "local", "P", [".align 8 .b8 {}_0[104]", ".u64 .ptr .align 1 {}_1", ".f32 {}_2"]
        )
        self.assertEqual(list(ptx.parameter_bytes(module).values()), [104 + 8 + 4])

    def test_range_and_team_kernels_have_the_same_limit(self):
        for policy in ("RangePolicy", "TeamPolicy"):
            fits = kernel("local", policy, [".align 8 .b8 {}_0[504]"])
            self.assertEqual(check_kernels.closure_faults(fits), [])
            (fault,) = check_kernels.closure_faults(kernel("local", policy, [".b8 {}_0[512]"]))
            self.assertRegex(fault, f"512 bytes in .*xp::Functor, {policy}")

    def test_a_staged_closure_is_a_fault_whatever_the_parameters(self):
        for mechanism, parameters in (("constant", []), ("global", [".u64 {}_0"])):
            (fault,) = check_kernels.closure_faults(kernel(mechanism, "TeamPolicy", parameters))
            self.assertIn(f"staged in {mechanism} memory", fault)

    def test_the_kernels_of_others_are_left_alone(self):
        module = kernel("local", "TeamPolicy", [".b8 {}_0[4000]"], namespace="6lammps")
        self.assertEqual(check_kernels.closure_faults(module), [])


if __name__ == "__main__":
    unittest.main()
