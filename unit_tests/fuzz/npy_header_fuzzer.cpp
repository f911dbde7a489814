/* Fuzzes the .npy header parser. It needs no Kokkos. From the repository's root:

   clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
     -ffunction-sections -Wl,--gc-sections -DXP_HAS_DEVICE_KERNELS=0 \
     -Iinclude -Isrc unit_tests/fuzz/npy_header_fuzzer.cpp src/io/npy_header.cpp \
     src/core/{call,capture,extent,geometry,loop,message,scalar}.cpp -o build/npy_header_fuzzer
   build/npy_header_fuzzer -max_total_time=120 -max_len=512
*/

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>

#include "io/npy_header.hpp"

namespace {

using std::int64_t;
using xp::detail::NpyHeader;

constexpr auto most_bytes = static_cast<std::size_t>(xp::detail::most_npy_header_bytes);
constexpr int64_t largest_file = std::numeric_limits<int64_t>::max();

void require(bool condition) {
  if (!condition) std::abort();
}

// Whatever is accepted must lie within the file, and must be written and read back unchanged.
void check(std::string_view start, int64_t file_bytes) {
  NpyHeader header;
  try {
    header = xp::detail::parse_npy_header("fuzz", start.substr(0, most_bytes), file_bytes);
  } catch (const xp::Error&) {
    return;
  }
  int64_t bytes = xp::itemsize(header.dtype);
  for (const int64_t extent : header.shape) {
    require(extent >= 0 && !__builtin_mul_overflow(bytes, extent, &bytes));
  }
  require(header.data_offset >= 10 && bytes <= file_bytes - header.data_offset);

  std::string written =
      xp::detail::format_npy_header(header.dtype, header.shape, header.fortran_order);
  const auto length = static_cast<int64_t>(written.size());
  if (bytes > largest_file - length) return;
  written.resize(most_bytes);
  const NpyHeader again = xp::detail::parse_npy_header("fuzz", written, largest_file);
  require(again.dtype == header.dtype && again.shape == header.shape &&
          again.fortran_order == header.fortran_order && !again.swapped &&
          again.data_offset == length && length % 64 == 0);
}

void check_as_dict(const std::string& dict) {
  std::string file("\x93NUMPY\2\0", 8);
  for (int byte = 0; byte < 4; ++byte) file += static_cast<char>(dict.size() >> (8 * byte) & 0xff);
  file += dict;
  file.resize(most_bytes);
  check(file, largest_file);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  check(input, static_cast<int64_t>(size));
  // Also inside valid surroundings, so that a run without a corpus gets deep.
  const std::string text(input);
  check_as_dict(text);
  check_as_dict("{'descr': '<f8', 'fortran_order': True, 'shape': (" + text + ")}");
  check_as_dict("{'fortran_order': False, 'shape': (2, 3), 'descr': '" + text + "'}");
  return 0;
}
