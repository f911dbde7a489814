// Usage: xp_tutorials NUMBER

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <map>

#include "check.hpp"

int main(int argc, char** argv) {
  setenv("OMP_PROC_BIND", "false", 0);  // Kokkos warns if it is unset, which means the same.
  const Kokkos::ScopeGuard kokkos(argc, argv);  // the program starts Kokkos, not xp
  const std::map<std::string, void (*)()> tutorials{{"1", scatter_tutorial},
                                                    {"2", gradients_tutorial},
                                                    {"3", forces_tutorial},
                                                    {"4", attention_tutorial},
                                                    {"5", fitting_tutorial}};
  try {
    if (argc != 2 || !tutorials.contains(argv[1]))
      throw std::runtime_error("usage: xp_tutorials NUMBER, from 1 to 5");
    tutorials.at(argv[1])();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {  // xp::Error is one
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
