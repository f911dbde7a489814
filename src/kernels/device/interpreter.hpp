#pragma once

// This header runs the instructions of a streamed region for one thread of a device, which has four
// neighbouring lanes. Each row is thus a pack, and all threads of a warp take the same branches.

#include "kernels/device/atomics.hpp"

#include "core/stream_code.hpp"

namespace xp::detail::kernels::device {

/// This is a StreamPlace in fewer bytes, so that more travel in one closure. A check of indices
/// has its rule's extent as the step, and its meaning of a negative index as the stride.
struct DevicePlace {
  char* data;
  int64_t step;
  int64_t stride;
};

struct Interpreter {
  const DevicePlace* places;
  int32_t* fault;
  char* scratch;
  char* own_rows;
  /// A row of the scratch has room for this many lanes.
  uint32_t pitch;
  /// The thread has the pack with this number in each row of the scratch.
  uint32_t pack;
  /// This is its first lane's position along the region's axis.
  int64_t position;
  /// The lanes from this one on lie past the end. They compute, but touch no place.
  int lanes;

  StreamInstruction in = {};
  const uint32_t* words = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void run() const {
    switch (in.dtype) {
      case DType::float32:
        return run_as<float>();
      case DType::float64:
        return run_as<double>();
      case DType::int32:
        return run_as<int32_t>();
      case DType::int64:
        return run_as<int64_t>();
      default:
        return run_as<bool>();
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void run_plain() const {
    if constexpr (std::is_floating_point_v<T>) {
      if (in.op == StreamOp::sum) return sum<T>();
      if (in.op == StreamOp::scatter) return scatter<T>();
    }
    if (in.op == StreamOp::read) return read<Stored<T>>();
    if (in.op == StreamOp::store) return store<Stored<T>>();
    if (in.op == StreamOp::convert) return write<T>(1, converted<T>(0));
    write(0, Pack<Stored<T>>::filled(in.op == StreamOp::constant
                                         ? from_words<Stored<T>>(words[1], words[2])
                                         : *first_element<Stored<T>>(places[in.place])));
  }

 private:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void run_as() const {
    if constexpr (std::is_floating_point_v<T>) {
      if (in.op == StreamOp::product) return multiply<T>();
      if (in.op == StreamOp::choose) return choose<T>();
    }
    if constexpr (std::is_same_v<T, int64_t>) {
      if (in.op == StreamOp::resolve) return resolve();
      if (in.op == StreamOp::position) return write<T>(0, positions());
    }
    return in.op == StreamOp::map ? map<T>() : run_plain<T>();
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Pack<T>& at(uint32_t offset) const {
    char* const address = offset >= stream_own_rows
                              ? own_rows + (offset - stream_own_rows) * uint32_t{pack_size}
                              : scratch + uint64_t{offset} * pitch + pack * sizeof(Pack<T>);
    return *reinterpret_cast<Pack<T>*>(address);
  }

  template <class To, class From>
  KOKKOS_FORCEINLINE_FUNCTION Pack<To> row_as(uint32_t k) const {
    const Pack<Stored<From>> stored = at<Stored<From>>(words[k]);
    Pack<To> values;
    XP_UNROLLED
    for (int lane = 0; lane < pack_size; ++lane) values[lane] = cast<To>(cast<From>(stored[lane]));
    return values;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Pack<T> row(uint32_t k) const {
    return row_as<T, T>(k);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Pack<T> converted(uint32_t k) const {
    if (in.source == DType::float32) return row_as<T, float>(k);
    if (in.source == DType::float64) return row_as<T, double>(k);
    if (in.source == DType::int32) return row_as<T, int32_t>(k);
    return in.source == DType::int64 ? row_as<T, int64_t>(k) : row_as<T, bool>(k);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void write(uint32_t k, const Pack<T>& values) const {
    if (words[k] != no_offset) at<T>(words[k]) = values;
  }

  template <class T>
  static KOKKOS_FORCEINLINE_FUNCTION T from_words(uint32_t low, [[maybe_unused]] uint32_t high) {
    if constexpr (sizeof(T) == 8) {
      return Kokkos::bit_cast<T>(low | uint64_t{high} << 32);
    } else if constexpr (sizeof(T) == 4) {
      return Kokkos::bit_cast<T>(low);
    } else {
      return static_cast<T>(low);
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* first_element(const DevicePlace& place) const {
    return reinterpret_cast<T*>(place.data) + in.element * place.stride;
  }

  KOKKOS_FORCEINLINE_FUNCTION Pack<int64_t> positions() const {
    return {{position, position + 1, position + 2, position + 3}};
  }

  // A lane past the end gets -1, as padding has.
  KOKKOS_FORCEINLINE_FUNCTION Pack<int64_t> within_axis(Pack<int64_t> rows) const {
    XP_UNROLLED
    for (int lane = 1; lane < pack_size; ++lane) rows[lane] = lane < lanes ? rows[lane] : -1;
    return rows;
  }

  KOKKOS_FORCEINLINE_FUNCTION void resolve() const {
    const IndexRule rule{places[in.place].step, static_cast<Negative>(places[in.place].stride)};
    Pack<int64_t> indices = converted<int64_t>(0);
    XP_UNROLLED
    for (int lane = 0; lane < pack_size; ++lane) {
      const Target target = lane < lanes ? rule.resolve(indices[lane]) : Target::skipped;
      if (target == Target::out_of_range) Kokkos::atomic_store(fault, 1);
      if (target != Target::found) indices[lane] = -1;
    }
    write(1, indices);
  }

  // Returns whether the thread's lanes of a column are one pack in memory.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool is_one_pack(const DevicePlace& place, const T* column) const {
    return place.step == 1 && lanes == pack_size && aligns_packs(column + position);
  }

  // Where a place's rows are aligned, a thread moves four elements of each lane at once, and turns
  // them in its registers.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void read() const {
    const DevicePlace place = places[in.place];
    const T* const data = first_element<T>(place);
    const Pack<int64_t> rows = within_axis(in.reads > 0 ? row<int64_t>(0) : positions());
    uint32_t k = 0;
    if (place.stride == 1 && aligns_packs(data, place.step)) {
      for (; k + pack_size <= in.writes; k += pack_size) {
        Pack<Pack<T>> tile{};
        XP_UNROLLED
        for (int lane = 0; lane < pack_size; ++lane) {
          if (rows[lane] >= 0)
            tile[lane] = *reinterpret_cast<const Pack<T>*>(data + rows[lane] * place.step + k);
        }
        tile = transposed(tile);
        XP_UNROLLED
        for (int j = 0; j < pack_size; ++j) write(in.reads + k + j, tile[j]);
      }
    }
    for (; k < in.writes; ++k) {
      const T* const column = data + k * place.stride;
      Pack<T> values{};
      if (in.reads == 0 && is_one_pack(place, column)) {
        values = *reinterpret_cast<const Pack<T>*>(column + position);
      } else {
        XP_UNROLLED
        for (int lane = 0; lane < pack_size; ++lane) {
          if (rows[lane] >= 0) values[lane] = column[rows[lane] * place.step];
        }
      }
      write(in.reads + k, values);
    }
  }

  // Returns each lane's elements of four rows.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Pack<T>> tile_from(uint32_t k) const {
    return transposed<T>({{row<T>(k), row<T>(k + 1), row<T>(k + 2), row<T>(k + 3)}});
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void store() const {
    const DevicePlace place = places[in.place];
    T* const data = reinterpret_cast<T*>(place.data) + in.element;
    uint32_t k = 0;
    for (; k + pack_size <= in.reads && aligns_packs(data, place.step); k += pack_size) {
      const Pack<Pack<T>> tile = tile_from<T>(k);
      XP_UNROLLED
      for (int lane = 0; lane < pack_size; ++lane) {
        if (lane < lanes)
          *reinterpret_cast<Pack<T>*>(data + (position + lane) * place.step + k) = tile[lane];
      }
    }
    for (; k < in.reads; ++k) {
      if (is_one_pack(place, data + k)) {
        *reinterpret_cast<Pack<T>*>(data + k + position) = row<T>(k);
      } else {
        write_each(data + k, {position * place.step, place.step, lanes}, row<T>(k));
      }
    }
  }

  template <class T>
  static KOKKOS_FORCEINLINE_FUNCTION Pack<T> times(T factor, Pack<T> values) {
    XP_UNROLLED
    for (int lane = 0; lane < pack_size; ++lane) values[lane] *= factor;
    return values;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void scatter() const {
    const DevicePlace place = places[in.place];
    T* const data = reinterpret_cast<T*>(place.data) + in.element;
    const uint32_t count = in.reads - 1;
    const Pack<int64_t> rows = within_axis(row<int64_t>(count));
    const T factor = from_words<T>(words[in.reads], words[in.reads + 1]);
    uint32_t k = 0;
    if constexpr (std::is_same_v<T, float>) {
      const bool adds_packs = in.function == Function::add && aligns_packs(data, place.step);
      for (; k + pack_size <= count && adds_packs; k += pack_size) {
        Pack<Pack<T>> tile = tile_from<T>(k);
        XP_UNROLLED
        for (int lane = 0; lane < pack_size; ++lane) tile[lane] = times(factor, tile[lane]);
        combine_runs<Combine::sum>(reinterpret_cast<Pack<T>*>(data + k), place.step >> 2, rows,
                                   tile);
      }
    }
    for (; k < count; ++k) {
      const Pack<T> values = times(factor, row<T>(k));
      if (in.function == Function::add) {
        combine_runs<Combine::sum>(data + k, place.step, rows, values);
      } else if (in.function == Function::maximum) {
        combine_runs<Combine::maximum>(data + k, place.step, rows, values);
      } else {
        combine_runs<Combine::minimum>(data + k, place.step, rows, values);
      }
    }
  }

  // The rows of several terms are loaded before any is used, so that their waits overlap.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void sum() const {
    static_assert(sizeof(StreamTerm) == sizeof(Pack<uint32_t>));
    constexpr uint32_t at_once = 16 / sizeof(T);
    const auto* const terms = reinterpret_cast<const Pack<uint32_t>*>(words + 1);
    Pack<T> total = Pack<T>::filled(identity<Combine::sum, T>);
    for (uint32_t first = 0; first < in.element; first += at_once) {
      T coefficients[at_once] = {};
      Pack<T> a[at_once] = {};
      Pack<T> b[at_once];
      XP_UNROLLED
      for (uint32_t k = 0; k < at_once; ++k) {
        b[k] = Pack<T>::filled(1);
        if (first + k >= in.element) continue;
        const Pack<uint32_t> term = terms[first + k];
        a[k] = at<T>(term[0]);
        if (term[1] != no_offset) b[k] = at<T>(term[1]);
        coefficients[k] = from_words<T>(term[2], term[3]);
      }
      XP_UNROLLED
      for (uint32_t k = 0; k < at_once; ++k) {
        if (first + k >= in.element) break;
        XP_UNROLLED
        for (int lane = 0; lane < pack_size; ++lane)
          total[lane] += coefficients[k] * a[k][lane] * b[k][lane];
      }
    }
    write(0, total);
  }

  // Each row that is read serves several columns.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void multiply() const {
    const DevicePlace matrix = places[in.place];
    const T* const weights = reinterpret_cast<const T*>(matrix.data);
    for (uint32_t first = 0; first < in.writes; first += pack_size) {
      const auto count = static_cast<int>(Kokkos::min(in.writes - first, uint32_t{pack_size}));
      Pack<Pack<T>> totals{};
      for (uint32_t k = 0; k < in.reads; ++k) {
        const Pack<T> values = row<T>(k);
        const Pack<T> factors =
            read_each<T>(weights, {k * matrix.step + first * matrix.stride, matrix.stride, count});
        XP_UNROLLED
        for (int j = 0; j < pack_size; ++j) {
          XP_UNROLLED
          for (int lane = 0; lane < pack_size; ++lane) totals[j][lane] += factors[j] * values[lane];
        }
      }
      XP_UNROLLED
      for (int j = 0; j < pack_size; ++j) {
        if (j < count) write(in.reads + first + j, totals[j]);
      }
    }
  }

  template <class T>
  static KOKKOS_FORCEINLINE_FUNCTION Pack<T> either(const Pack<bool>& holds, Pack<T> a,
                                                    const Pack<T>& b) {
    XP_UNROLLED
    for (int lane = 0; lane < pack_size; ++lane) a[lane] = holds[lane] ? a[lane] : b[lane];
    return a;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void choose() const {
    const Pack<T> x = row<T>(0);
    const Pack<T> y = row<T>(1);
    Pack<bool> holds;
    XP_UNROLLED
    for (int lane = 0; lane < pack_size; ++lane) {
      holds[lane] = (in.function != Function::equal && x[lane] < y[lane]) ||
                    (in.function != Function::less && x[lane] == y[lane]);
    }
    write(4, either(holds, row<T>(2), row<T>(3)));
  }

  template <Function F, class T>
  KOKKOS_FORCEINLINE_FUNCTION void map_by(Pack<T> a, Pack<T> b, Pack<T> c) const {
    if constexpr (element::is_defined<F, T> && F != Function::where &&
                  (std::is_floating_point_v<T> || kernel_of<F> != KernelKind::division)) {
      Pack<decltype(element::apply<F>(a[0], b[0], c[0]))> results{};
      XP_NOT_UNROLLED
      for (int lane = 0; lane < pack_size; ++lane)
        results.append(element::apply<F>(a.take_first(), b.take_first(), c.take_first()));
      write(in.reads, results);
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void map() const {
    if (in.function == Function::where) return write(3, either(row<bool>(0), row<T>(1), row<T>(2)));
    const Pack<T> a = row<T>(0);
    const Pack<T> b = in.reads > 1 ? row<T>(1) : a;
    const Pack<T> c = in.reads > 2 ? row<T>(2) : a;
#define XP_CASE(name, ...) \
  case Function::name:     \
    return map_by<Function::name>(a, b, c);
    switch (in.function) { XP_ALL_FUNCTIONS(XP_CASE) }
#undef XP_CASE
  }
};

}  // namespace xp::detail::kernels::device
