// Lays an array out as NumPy's print does with its default options.

#include <ostream>
#include <string>
#include <vector>

#include "io/number_format.hpp"
#include "primitives/operands.hpp"

namespace xp {
namespace detail {
namespace {

constexpr int64_t most_shown_whole = 1000;
constexpr int64_t edge_items = 3;
constexpr std::size_t line_width = 75;

// Only what is shown leaves the device.
void copy_corners(const Executor& exec, const Array& shown, const Array& x, int axis) {
  if (axis == x.ndim()) return copy_across(exec, shown, x);
  if (shown.shape()[axis] == x.shape()[axis]) return copy_corners(exec, shown, x, axis + 1);
  copy_corners(exec, narrow(shown, axis, 0, edge_items), narrow(x, axis, 0, edge_items), axis + 1);
  copy_corners(exec, narrow(shown, axis, edge_items, edge_items),
               narrow(x, axis, x.shape()[axis] - edge_items, edge_items), axis + 1);
}

class Printer {
 public:
  Printer(const Shape& whole, const Array& shown)
      : whole_(whole), shown_(shown.shape()), words_(format_elements(shown)) {}

  std::string text(int axis = 0) {
    const bool is_row = axis + 1 == shown_.size();
    std::vector<std::string> items;
    for (int64_t i = 0; i < shown_[axis]; ++i) {
      if (i == edge_items && shown_[axis] != whole_[axis]) items.emplace_back("...");
      items.push_back(is_row ? words_[next_word_++] : text(axis + 1));
    }
    const std::string indent(static_cast<std::size_t>(axis) + 1, ' ');
    if (is_row) return join({"[", wrapped(items, indent), "]"});
    const std::string gap =
        std::string(static_cast<std::size_t>(shown_.size() - axis - 1), '\n') + indent;
    std::string block;
    for (const std::string& item : items) block += (block.empty() ? "[" : gap) + item;
    return block + "]";
  }

 private:
  // Room is kept on each line for every bracket that could close there.
  static std::string wrapped(const std::vector<std::string>& words, const std::string& indent) {
    std::string text;
    std::size_t column = indent.size();
    for (const std::string& word : words) {
      if (!text.empty() && column + 1 + word.size() > line_width - indent.size()) {
        text.erase(text.find_last_not_of(' ') + 1).append("\n").append(indent);
        column = indent.size();
      } else if (!text.empty()) {
        text += ' ';
        ++column;
      }
      text += word;
      column += word.size();
    }
    return text;
  }

  Shape whole_;
  Shape shown_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
};

}  // namespace
}  // namespace detail

std::string to_string(const Array& x) {
  if (detail::is_placeholder(x))
    return detail::join({"<captured ", x.dtype(), " ", x.shape(), ">"});
  using namespace detail;
  if (x.size() == 0) return "[]";
  const Call call("xp::to_string", {{"x", &x}});
  Shape shape = x.shape();
  for (int axis = 0; axis < shape.size() && x.size() > most_shown_whole; ++axis)
    shape[axis] = std::min(shape[axis], 2 * edge_items);
  const Array shown = call.reaching(Space::host).allocate(shape, x.dtype());
  copy_corners(call.reaching(x.space() == Space::device ? Space::device : Space::host), shown, x,
               0);
  return x.ndim() == 0 ? format_lone_element(shown) : Printer(x.shape(), shown).text();
}

std::ostream& operator<<(std::ostream& stream, const Array& x) { return stream << to_string(x); }

}  // namespace xp
