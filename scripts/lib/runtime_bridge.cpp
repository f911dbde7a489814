// The three symbols that Debian unstable's Kokkos needs and Debian 12's libc and libstdc++ lack.
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>

extern "C" {
long __isoc23_strtol(const char* text, char** end, int base) {
  return std::strtol(text, end, base);
}

// Including <iostream> above does this function's job.
void ios_base_library_init() {}

// std::string::replace, for a source inside the string itself.
void replace_cold(void*, char* at, size_t old_size, const char* source, size_t size, size_t tail) {
  const std::string copy(source, size);
  std::memmove(at + size, at + old_size, tail);
  copy.copy(at, size);
}
}

asm(".symver __isoc23_strtol, __isoc23_strtol@@@GLIBC_2.38");
asm(".symver ios_base_library_init, _ZSt21ios_base_library_initv@@GLIBCXX_3.4.32");
asm(".symver replace_cold, "
    "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm"
    "@@GLIBCXX_3.4.31");
