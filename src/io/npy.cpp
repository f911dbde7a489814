#include <algorithm>
#include <string>

#include "core/capture.hpp"
#include "core/runtime.hpp"
#include "io/file.hpp"
#include "io/npy_header.hpp"
#include "primitives/operands.hpp"

namespace xp::detail {
namespace {

template <int Size>
void reverse_each(char* bytes, int64_t count) {
  for (int64_t at = 0; at < count; at += Size) std::reverse(bytes + at, bytes + at + Size);
}

void make_native(const NpyHeader& header, char* bytes, int64_t count) {
  // A C++ bool may hold nothing but 0 or 1.
  if (header.dtype == bool_)
    std::transform(bytes, bytes + count, bytes, [](char byte) { return byte != 0; });
  if (!header.swapped) return;
  visit_size(real_part(header.dtype), [&]<class T>(T) { reverse_each<sizeof(T)>(bytes, count); });
}

}  // namespace

Array load_npy(const std::string& path, Destination destination) {
  const CaptureSwitch paused(nullptr);
  const Call call("xp::load", {}, destination);
  const std::string context = join({call.name(), ": ", path});
  const InputFile file(context.c_str(), path);
  std::string start(static_cast<std::size_t>(std::min(file.size(), most_npy_header_bytes)), '\0');
  file.read(0, start.data(), static_cast<int64_t>(start.size()));
  const NpyHeader header = parse_npy_header(context.c_str(), start, file.size());

  DType dtype = header.dtype;
  if (destination.out != nullptr) dtype = destination.out->dtype();
  if (destination.factory != nullptr) dtype = destination.factory->dtype;
  if (!widens_to(header.dtype, dtype)) {
    fail<TypeError>(context.c_str(), "the file holds ", header.dtype, ", which does not widen to ",
                    dtype);
  }
  const Order order = header.fortran_order ? Order::column_major : Order::row_major;
  Array y = call.result(header.shape, dtype, order);

  const bool is_direct = y.space() == Space::host && dtype == header.dtype && is_dense(y, order);
  const Array raw =
      is_direct ? y : call.reaching(Space::host).allocate(header.shape, header.dtype, order);
  const int64_t bytes = raw.size() * itemsize(raw.dtype());
  file.read(header.data_offset, bytes_of(raw), bytes);
  make_native(header, bytes_of(raw), bytes);
  if (!is_direct) {
    copy_across(call, y, raw);
    runtime::fence(call.instance());  // before `raw` is reused
  }
  return y;
}

void save_npy(const std::string& path, const Array& x) {
  const CaptureSwitch paused(nullptr);
  const Call call("xp::save", {{"x", &x}});
  const bool fortran_order = !is_dense(x) && is_dense(x, Order::column_major);
  const Order order = fortran_order ? Order::column_major : Order::row_major;
  const Array dense = x.space() == Space::host && is_dense(x, order) ? x : on_host(call, x, order);
  replace_file(join({call.name(), ": ", path}).c_str(), path,
               {format_npy_header(x.dtype(), x.shape(), fortran_order), bytes_in(dense)});
}

}  // namespace xp::detail
