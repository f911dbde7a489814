// This file has the element-wise and reduction loops for every dtype, which are left to the
// compiler to vectorise. Its lookups return a Highway loop instead wherever there is one.

#include "core/element_functions.hpp"
#include "simd/map_loops.hpp"

namespace xp::detail::simd {
namespace {

// `y` is either one of the inputs or apart from them all, so no iteration depends on another, as
// `ivdep` promises.
template <Function F, class T>
void map_run(char* y_bytes, const char* a_bytes, const char* b_bytes, const char* c_bytes,
             int64_t count) {
  using First = std::conditional_t<F == Function::where, bool, T>;
  auto* y = reinterpret_cast<decltype(element::apply<F>(First{}, T{}))*>(y_bytes);
  const auto* a = reinterpret_cast<const First*>(a_bytes);
  const auto* b = reinterpret_cast<const T*>(b_bytes);
  const auto* c = reinterpret_cast<const T*>(c_bytes);
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (int64_t i = 0; i < count; ++i)
    y[i] = element::apply<F>(read_element(a, i), arity(F) > 1 ? read_element(b, i) : T{},
                             arity(F) > 2 ? read_element(c, i) : T{});
}

// Computes `where` with a bit mask, because a random condition would make a branch mispredict.
template <class T>
void select_run(char* y, const char* condition, const char* a, const char* b, int64_t count) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (int64_t i = 0; i < count; ++i) {
    const auto chosen = static_cast<T>(T{0} - static_cast<T>(condition[i] != 0));
    store(y, i, static_cast<T>((load<T>(a, i) & chosen) | (load<T>(b, i) & ~chosen)));
  }
}

template <Function F, class T>
void reduce_rows(char* y, int64_t y_stride, const char* x, int64_t step, int64_t rows,
                 int64_t length) {
  for (int64_t row = 0; row < rows; ++row) {
    const T* values = reinterpret_cast<const T*>(x) + row * step;
    T total = read_element(values, 0);
    for (int64_t i = 1; i < length; ++i) total = element::apply<F>(total, read_element(values, i));
    store(y, row * y_stride, total);
  }
}

#define XP_IS(name) function == Function::name ||
constexpr bool has_vector_form(Function function) { return XP_VECTOR_FUNCTIONS(XP_IS) false; }
#undef XP_IS

template <Function F>
MapLoop loop_of(DType dtype) {
  return visit_dtype(dtype, [&]<class T>(T) -> MapLoop {
    if constexpr (!element::is_defined<F, T>) {
      return nullptr;
    } else if constexpr (has_vector_form(F) && std::is_floating_point_v<T>) {
      return vector_map_loop(F, dtype);
    } else if constexpr (F == Function::where && sizeof(T) <= 8) {
      return visit_size(dtype, []<class Word>(Word) -> MapLoop {
        return &select_run<std::conditional_t<sizeof(Word) <= 8, Word, uint64_t>>;
      });
    } else {
      return &map_run<F, element::Compiled<F, T>>;
    }
  });
}

}  // namespace

MapLoop map_loop(Function function, DType dtype) {
#define XP_FINDER(name, ...) &loop_of<Function::name>,
  static constexpr MapLoop (*finders[])(DType) = {XP_ALL_FUNCTIONS(XP_FINDER)};
#undef XP_FINDER
  return finders[static_cast<int>(function)](dtype);
}

ReduceLoop reduce_loop(Function function, DType dtype) {
  if (is_float(dtype)) return vector_reduce_loop(function, dtype);
  ReduceLoop loop = nullptr;
  element::visit_reduction(function, dtype, [&]<Function F, class T>(element::FunctionTag<F>, T) {
    if constexpr (!std::is_floating_point_v<T>) loop = &reduce_rows<F, T>;
  });
  return loop;
}

}  // namespace xp::detail::simd
