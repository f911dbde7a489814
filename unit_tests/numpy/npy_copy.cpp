// Usage: xp_npy_copy SOURCE TARGET [SOURCE TARGET...]
// Loads each source, saves it as its target, and prints it followed by a form feed.

#include <iostream>

#include "xp/npy.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    for (int i = 1; i + 1 < argc; i += 2) {
      const xp::Array x = xp::load(argv[i]);
      xp::save(argv[i + 1], x);
      std::cout << x << '\f';
    }
  } catch (const xp::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
