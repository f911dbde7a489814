// Runs one call for each line of input, "NAME KEY=VALUE...", and prints its arrays or its error.
// array_api_test.py writes the lines. Each array is laid out with random strides.

#include <complex>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "support/arrays.hpp"

namespace xp_test {
namespace {

using Arrays = std::vector<Array>;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Shape parse_shape(const std::string& text) {
  Shape shape;
  for (const std::string& part : split(text, ',')) shape.push_back(std::stoll(part));
  return shape;
}

DType parse_dtype(const std::string& name) {
  return *std::ranges::find_if(all_dtypes, [&](DType dtype) { return name == xp::name(dtype); });
}

/// A value is "KIND:TEXT". Positional ones have the keys 0, 1 and so on.
class Arguments {
 public:
  Arguments(std::istream& line, Random& random) {
    for (std::string word; line >> word;) {
      const std::size_t equals = word.find('=');
      const std::string key = word.substr(0, equals);
      kinds_[key] = word[equals + 1];
      texts_[key] = word.substr(equals + 3);
      if (kinds_[key] == 'A') arrays_[key] = upload(parse_tensor(texts_[key]), random);
    }
  }

  bool has(const std::string& key) const { return kinds_.contains(key); }
  const std::string& text(const std::string& key) const { return texts_.at(key); }
  Array array(const std::string& key) const { return arrays_.at(key); }
  Array operator[](int position) const { return array(std::to_string(position)); }
  bool flag(const std::string& key) const { return has(key) && text(key) == "1"; }
  Shape list(const std::string& key) const { return parse_shape(text(key)); }
  xp::Axes axes(const std::string& key = "axis") const {
    return has(key) ? xp::Axes(list(key)) : xp::Axes();
  }
  xp::Int integer(const std::string& key, int unset) const {
    return has(key) ? list(key)[0] : unset;
  }
  double number(const std::string& key, double unset) const {
    return has(key) ? std::stod(text(key)) : unset;
  }

  std::optional<xp::Int> axis() const {
    return has("axis") ? std::optional(integer("axis", 0)) : std::nullopt;
  }
  std::optional<DType> dtype() const {
    return has("dtype") ? std::optional(parse_dtype(text("dtype"))) : std::nullopt;
  }
  std::optional<Array> maybe(const std::string& key) const {
    return has(key) ? std::optional(array(key)) : std::nullopt;
  }
  std::optional<xp::ArrayOrScalar> bound(const std::string& key) const {
    return has(key) ? std::optional(value(key)) : std::nullopt;
  }

  xp::ArrayOrScalar value(const std::string& key) const {
    const std::vector<std::string> parts = split(text(key), ',');
    switch (kinds_.at(key)) {
      case 'b':
        return flag(key);
      case 'i':
        return std::stoll(text(key));
      case 'f':
        return std::stod(text(key));
      case 'c':
        return std::complex(std::stod(parts[0]), std::stod(parts[1]));
      default:
        return array(key);
    }
  }

  Arrays positional() const {
    Arrays arrays;
    while (has(std::to_string(arrays.size())))
      arrays.push_back(array(std::to_string(arrays.size())));
    return arrays;
  }

  std::vector<xp::Subscript> subscripts() const {
    std::vector<xp::Subscript> found;
    for (std::string key = "1"; has(key); key = std::to_string(found.size() + 1)) {
      const std::vector<std::string> parts = split(text(key), ',');
      const auto end = [&](int k) {
        return parts[k] == "None" ? std::nullopt : std::optional<xp::Int>(std::stoll(parts[k]));
      };
      const char kind = kinds_.at(key);
      if (kind == 'A') found.emplace_back(array(key));
      if (kind == 'i') found.emplace_back(integer(key, 0));
      if (kind == 'r') found.emplace_back(xp::slice(end(0), end(1), end(2).value_or(1)));
      if (kind == 'n') found.emplace_back(xp::newaxis);
      if (kind == 'e') found.emplace_back(xp::ellipsis);
    }
    return found;
  }

 private:
  // DTYPE:SHAPE:HEX
  static Tensor parse_tensor(const std::string& text) {
    const std::vector<std::string> parts = split(text + ":", ':');
    Tensor tensor(parse_dtype(parts[0]), parse_shape(parts[1]));
    std::vector<unsigned char> bytes(parts[2].size() / 2);
    const auto digit = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10; };
    const char* hex = parts[2].data();
    for (unsigned char& byte : bytes) {
      byte = static_cast<unsigned char>(16 * digit(hex[0]) + digit(hex[1]));
      hex += 2;
    }
    tensor.load(bytes.data(), row_major(tensor.shape()));
    return tensor;
  }

  std::map<std::string, char> kinds_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, Array> arrays_;
};

Arrays listed(const Array& array) { return {array}; }
Arrays listed(const Arrays& arrays) { return arrays; }
Arrays listed(const xp::UniqueAll& u) { return {u.values, u.indices, u.inverse_indices, u.counts}; }
Arrays listed(const xp::UniqueCounts& u) { return {u.values, u.counts}; }
Arrays listed(const xp::UniqueInverse& u) { return {u.values, u.inverse_indices}; }

Array after_setting(const Arguments& a) {
  xp::setitem(a[0], a.subscripts(), a.value("values"));
  return a[0];
}

Arrays call(const std::string& name, const Arguments& a) {
  using namespace xp;
  using namespace xp::linalg;
#define CALL(function, ...) \
  if (name == #function) return listed(function(__VA_ARGS__));
#define OPERANDS_1 a[0]
#define OPERANDS_2 a.value("0"), a.value("1")
#define ELEMENTWISE(function, arity, ...) \
  if (name == #function) return {xp::function(OPERANDS_##arity)};
  XP_DETAIL_ELEMENTWISE_FUNCTIONS(ELEMENTWISE)
  const bool keepdims = a.flag("keepdims");
  const ReduceOptions reduced{a.axes(), keepdims};
  CALL(clip, a[0], {a.bound("min"), a.bound("max")})
  CALL(where, a[0], a.value("1"), a.value("2"))
  CALL(sum, a[0], {a.axes(), a.dtype(), keepdims})
  CALL(prod, a[0], {a.axes(), a.dtype(), keepdims})
  CALL(max, a[0], reduced)
  CALL(min, a[0], reduced)
  CALL(mean, a[0], reduced)
  CALL(all, a[0], reduced)
  CALL(any, a[0], reduced)
  CALL(count_nonzero, a[0], reduced)
  CALL(var, a[0], {a.axes(), a.number("correction", 0), keepdims})
  if (name == "std") return {xp::std(a[0], {a.axes(), a.number("correction", 0), keepdims})};
  CALL(cumulative_sum, a[0], {a.axis(), a.dtype(), a.flag("include_initial")})
  CALL(cumulative_prod, a[0], {a.axis(), a.dtype(), a.flag("include_initial")})
  CALL(diff, a[0],
       {a.integer("axis", -1), a.integer("n", 1), a.maybe("prepend"), a.maybe("append")})
  CALL(argmax, a[0], {a.axis(), keepdims})
  CALL(argmin, a[0], {a.axis(), keepdims})
  CALL(nonzero, a[0])
  CALL(searchsorted, a[0], a.value("1"), {a.text("side"), a.maybe("sorter")})
  CALL(argsort, a[0], {a.integer("axis", -1), a.flag("descending")})
  CALL(sort, a[0], {a.integer("axis", -1), a.flag("descending")})
  CALL(unique_all, a[0])
  CALL(unique_counts, a[0])
  CALL(unique_inverse, a[0])
  CALL(unique_values, a[0])
  CALL(isin, a.value("0"), a.value("1"), {a.flag("invert")})
  CALL(broadcast_to, a[0], a.list("1"))
  CALL(broadcast_arrays, a.positional())
  CALL(expand_dims, a[0], a.axes())
  CALL(squeeze, a[0], a.axes())
  CALL(flip, a[0], {a.axes()})
  CALL(moveaxis, a[0], a.axes("1"), a.axes("2"))
  CALL(permute_dims, a[0], a.list("1"))
  CALL(unstack, a[0], {a.integer("axis", 0)})
  CALL(reshape, a[0], a.list("1"))
  CALL(concat, a.positional(), {a.axis()})
  CALL(stack, a.positional(), {a.integer("axis", 0)})
  CALL(repeat, a[0], a.value("1"), {a.axis()})
  CALL(roll, a[0], a.axes("1"), {a.axes()})
  CALL(tile, a[0], a.list("1"))
  CALL(tril, a[0], {a.integer("k", 0)})
  CALL(triu, a[0], {a.integer("k", 0)})
  CALL(meshgrid, a.positional(), {a.text("indexing")})
  CALL(getitem, a[0], a.subscripts())
  CALL(after_setting, a)
  CALL(matmul, a[0], a[1])
  CALL(matrix_transpose, a[0])
  CALL(tensordot, a[0], a[1],
       {a.has("3") ? ContractedAxes(a.list("2"), a.list("3")) : a.list("2")[0]})
  CALL(vecdot, a[0], a[1], {a.integer("axis", -1)})
  CALL(vector_norm, a[0], {a.axes(), keepdims, a.number("ord", 2)})
  CALL(cross, a[0], a[1], {a.integer("axis", -1)})
  CALL(outer, a[0], a[1])
  CALL(diagonal, a[0], {a.integer("offset", 0)})
  CALL(trace, a[0], {a.integer("offset", 0), a.dtype()})
  CALL(det, a[0])
  CALL(inv, a[0])
  CALL(solve, a[0], a[1])
  CALL(softmax, a[0], {a.integer("axis", -1)})
  CALL(silu, a[0])
  CALL(gelu, a[0], {a.flag("approximate")})
  CALL(layer_norm, a[0], {a.maybe("weight"), a.maybe("bias"), a.number("eps", 1e-5)})
  const LinearOptions layer{static_cast<Activation>(+a.integer("activation", 0))};
  if (a.has("2")) CALL(linear, a[0], a[1], a[2], layer)
  CALL(linear, a[0], a[1], layer)
  throw std::logic_error("the driver has no " + name);
}

void print(const Array& array) {
  std::string text = std::string(xp::name(array.dtype())) + ":";
  for (const int64_t extent : array.shape()) text += std::to_string(extent) + ",";
  text += ':';
  const Tensor tensor = download(array);
  for (const unsigned char byte : tensor.bytes()) {
    text += "0123456789abcdef"[byte / 16];
    text += "0123456789abcdef"[byte % 16];
  }
  std::cout << text << ' ';
}

}  // namespace
}  // namespace xp_test

int main() {
  const Kokkos::ScopeGuard kokkos;
  std::ios::sync_with_stdio(false);
  xp_test::Random random(1);
  std::cout << (xp_test::uses_device_kernels() ? "device" : "host") << '\n' << std::flush;
  for (std::string text, name; std::getline(std::cin, text);) {
    std::istringstream line(text);
    line >> name;
    try {
      for (const xp::Array& result : xp_test::call(name, {line, random})) xp_test::print(result);
    } catch (const xp::Error& error) {
      std::cout << "error " << error.what();
    }
    std::cout << '\n' << std::flush;
  }
}
