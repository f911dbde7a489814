#include "primitives/searching.hpp"
#include "ops/comparison.hpp"

namespace xp {
namespace detail {
namespace {

Array position_of(const char* name, Function extreme, const Array& given,
                  const ArgOptions& options) {
  const Call call(name, {{"x", &given}});
  require_ordered(call, "x", given);
  const Array x = options.axis ? given : reshape(given, {-1});
  const int axis = resolve_axis(name, "axis", options.axis.value_or(0), x.ndim());
  Shape shape;
  for (int other = 0; other < given.ndim(); ++other) {
    const bool reduced = !options.axis || other == axis;
    if (options.keepdims || !reduced)
      shape.push_back(reduced ? Extent(1) : extent_of(given, other));
  }
  return reshape(apply(call, primitives::FindExtreme{extreme, axis}, {&x}), shape);
}

// Complex numbers go by their real part, then by their imaginary part.
Array order_of_values(const Array& flat) {
  if (!is_complex(flat.dtype())) return argsort(flat);
  const Array by_imag = argsort(imag(flat));
  return take_valid(by_imag, argsort(take_valid(real(flat), by_imag, 0)), 0);
}

// The runs of equal values in the sorted elements.
class Runs {
 public:
  Runs(const char* name, const Array& x) : call_(name, {{"x", &x}}), shape_(x.shape()) {
    const Array flat = reshape(x, {-1});
    order_ = order_of_values(flat);
    sorted_ = take_valid(flat, order_, 0);
    const Array changes = sorted_(slice(1, {})) != sorted_(slice(-1));
    begins_ = concat({filled_with(call_, {smaller(extent_of(flat, 0), 1)}, bool_, true), changes});
    starts_ = apply(call_, primitives::TruePositions{}, {&begins_});
  }

  Array values() const { return take_valid(sorted_, starts_, 0); }
  Array first_indices() const { return take_valid(order_, starts_, 0); }
  Array counts() const {
    return diff(starts_,
                {.append = filled_with(call_, {1}, int64, scalar_of(extent_of(order_, 0)))});
  }

  Array inverse() const {
    const Array numbers = filled_with(call_, order_.shape(), int64, -1);
    combine_at(Combine::sum, numbers, {order_}, {cumulative_sum(begins_, {.dtype = int64})},
               {Indices::unchecked});
    return reshape(numbers, shape_);
  }

 private:
  Call call_;
  Shape shape_;
  Array order_;
  Array sorted_;
  Array begins_;
  Array starts_;
};

}  // namespace
}  // namespace detail

using namespace detail;

Array argmax(const Array& x, const ArgOptions& options) {
  return position_of("xp::argmax", Function::maximum, x, options);
}

Array argmin(const Array& x, const ArgOptions& options) {
  return position_of("xp::argmin", Function::minimum, x, options);
}

std::vector<Array> nonzero(const Array& x) {
  const Call call("xp::nonzero", {{"x", &x}});
  require_axes(call, "x", x);
  const Array mask = reshape(x.dtype() == bool_ ? x : dense_copy(x, bool_), {-1});
  std::vector<Array> coordinates(static_cast<std::size_t>(x.ndim()));
  coordinates[0] = apply(call, primitives::TruePositions{}, {&mask});
  for (int axis = x.ndim() - 1; axis > 0; --axis) {
    const Scalar extent = scalar_of(extent_of(x, axis));
    const Array outer = floor_divide(coordinates[0], extent);
    coordinates[axis] = coordinates[0] - outer * extent;
    coordinates[0] = outer;
  }
  return coordinates;
}

Array searchsorted(const Array& x1, const ArrayOrScalar& x2, const SearchOptions& options) {
  const Call call("xp::searchsorted", {{"x1", &x1}, {"x2", x2.array()}});
  require_rank(call, "x1", x1, 1);
  if (options.side != "left" && options.side != "right")
    fail<ValueError>(call.name(), "side is '", std::string(options.side),
                     "', not 'left' or 'right'");
  if (options.sorter && options.sorter->shape() != x1.shape())
    fail<ShapeError>(call.name(), "sorter has shape ", options.sorter->shape(), ", but x1 has ",
                     x1.shape());
  if (const auto number = stand_in_for(x2, x1)) return searchsorted(x1, *number, options);
  if (const auto mixed = mixed_signs(x2, x1))
    return where(mixed->fits, searchsorted(x1, mixed->values, options),
                 scalar_of(mixed->rest_is_below ? 0 : extent_of(x1, 0)));
  const DType dtype = common_dtype(x1, x2);
  const Array values = as_array(call, "x2", x2, dtype);
  const Array sorted = cast_to(options.sorter ? take(x1, {*options.sorter}, 0, {}, {}) : x1, dtype);
  return apply(call, primitives::SearchSorted{options.side == "right"}, {&sorted, &values});
}

Array argsort(const Array& x, const SortOptions& options) {
  const Call call("xp::argsort", {{"x", &x}});
  const int axis = resolve_axis(call.name(), "axis", options.axis, x.ndim());
  return apply(call, primitives::Argsort{axis, options.descending}, {&x});
}

Array sort(const Array& x, const SortOptions& options) {
  const Call call("xp::sort", {{"x", &x}});
  return take_along_axis(x, argsort(x, options), options.axis, {Indices::unchecked}, {});
}

UniqueAll unique_all(const Array& x) {
  const Runs runs("xp::unique_all", x);
  return {runs.values(), runs.first_indices(), runs.inverse(), runs.counts()};
}

UniqueCounts unique_counts(const Array& x) {
  const Runs runs("xp::unique_counts", x);
  return {runs.values(), runs.counts()};
}

UniqueInverse unique_inverse(const Array& x) {
  const Runs runs("xp::unique_inverse", x);
  return {runs.values(), runs.inverse()};
}

Array unique_values(const Array& x) { return Runs("xp::unique_values", x).values(); }

Array isin(const ArrayOrScalar& x1, const ArrayOrScalar& x2, const IsinOptions& options) {
  const Call call("xp::isin", {{"x1", x1.array()}, {"x2", x2.array()}});
  if (x1.array() == nullptr && x2.array() == nullptr)
    fail<TypeError>(call.name(), "one operand at least must be an array");
  if (x2.array() == nullptr) return options.invert ? not_equal(x1, x2) : equal(x1, x2);
  if (x1.array() == nullptr) return options.invert ? all(not_equal(x1, x2)) : any(equal(x1, x2));
  if (const auto mixed = mixed_signs(x1, x2))
    return where(mixed->fits, isin(mixed->values, x2, options), options.invert);
  const DType dtype = common_dtype(x1, x2);
  const Array elements = cast_to(*x1.array(), dtype);
  Array flat = reshape(elements, {-1});
  Array set = reshape(cast_to(*x2.array(), dtype), {-1});
  if (is_empty(set.shape())) return filled_with(call, elements.shape(), bool_, options.invert);
  if (is_complex(dtype)) {  // these have no order to search by, so number them
    const Array numbers = unique_inverse(concat({flat, set})).inverse_indices;
    set = numbers(slice(extent_of(flat, 0), {}));
    flat = numbers(slice(extent_of(flat, 0)));
  }
  set = sort(set);
  // In a program the set may prove empty, and then every place is -1.
  const Array places = minimum(searchsorted(set, flat), scalar_of(extent_of(set, 0) - 1));
  if (is_symbolic(set.shape())) {
    const Array is_in =
        logical_and(take(set, {places}, 0, {Indices::skip_negative}, {}) == flat, places >= 0);
    return reshape(options.invert ? !is_in : is_in, elements.shape());
  }
  const Array nearest = take_valid(set, places, 0);
  return reshape(options.invert ? nearest != flat : nearest == flat, elements.shape());
}

}  // namespace xp
