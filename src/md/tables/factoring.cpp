#include "md/tables/factoring.hpp"

#include "primitives/composition.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {

Array Factored::value() const { return basis ? matmul(weights, *basis) : weights; }

// This is Gram-Schmidt with pivoting: the row that most exceeds its bound joins the basis. The
// columns are first brought to one scale, since each is judged by its own.
Factored factored(const Array& rows, const Array& allowed, int64_t most) {
  const int64_t width = rows.extent(-1);
  const Array bounds = reshape(broadcast_to(allowed, rows.shape()), {-1, width}) + 1e-300;
  const Array scales = min(bounds, {.axis = 0});
  const Array scaled = reshape(rows, {-1, width}) / scales;
  const Array tightness = scales / bounds;
  const Array rest = dense_copy(scaled, float64);
  std::vector<Array> directions;
  while (directions.empty() || max(abs(rest) * tightness).item<double>() > 1) {
    if (std::ssize(directions) >= most) return {rows};
    Array direction = rest(argmax(max(abs(rest) * tightness, {.axis = 1})).item<int64_t>());
    // The rest is tiny beside what was taken from it, so rounding has left some of that in.
    for (const Array& earlier : directions)
      direction = direction - vecdot(direction, earlier) * earlier;
    const auto length = linalg::vector_norm(direction).item<double>();
    if (!(length > 0)) return {rows};
    directions.push_back(direction / length);
    rest -= matmul(rest, directions.back())(ellipsis, newaxis) * directions.back();
  }
  const Array basis = stack(directions);
  const Array weights = matmul(scaled, matrix_transpose(basis));
  // The weights keep the size of the rows, so that float32 can hold both factors.
  const auto unit = max(scales).item<double>();
  return {reshape(weights * unit, with_extent(rows.shape(), rows.ndim() - 1, weights.extent(1))),
          basis * (scales / unit)};
}

}  // namespace xp::detail::md
