// Einstein summation, as a tree of matrix products that is chosen to do the least arithmetic.

#include <algorithm>
#include <bit>
#include <bitset>
#include <map>

#include "core/message.hpp"
#include "primitives/composition.hpp"

namespace xp {
namespace detail {
namespace {

// Choosing the order takes 3^n steps for n operands.
constexpr std::size_t most_operands = 12;
// The order counts a symbolic extent as this long.
constexpr double symbolic_length = 1e4;

// A label is a letter. The axes of an ellipsis are labelled by digits, which count from its end.
using Labels = std::string;
using LabelSet = std::bitset<128>;
constexpr std::string_view dots = "...";

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const char label : labels) set.set(static_cast<std::size_t>(label));
  return set;
}

template <class Test>
Labels those(const Labels& labels, const Test& test) {
  Labels chosen;
  std::ranges::copy_if(labels, std::back_inserter(chosen), test);
  return chosen;
}

class Equation {
 public:
  Equation(const char* call, std::string_view given, const std::vector<Array>& operands)
      : call_(call) {
    const Labels text = those(Labels(given), [](char letter) { return letter != ' '; });
    const std::size_t arrow = text.find("->");
    const Labels left = text.substr(0, arrow) + ',';
    if (const auto count = std::ranges::count(left, ','); count != std::ssize(operands)) {
      fail<ValueError>(call, "the subscripts are for ", count, " operands, but there are ",
                       operands.size());
    }
    int widest_ellipsis = 0;
    for (std::size_t begin = 0; const Array& operand : operands) {
      const Labels term = left.substr(begin, left.find(',', begin) - begin);
      begin += term.size() + 1;
      const int unnamed = std::max(operand.ndim() - letters_in(term), 0);
      inputs.push_back(spelled_out(term, unnamed));
      if (std::ssize(inputs.back()) != operand.ndim()) {
        fail<ShapeError>(call, "the subscripts '", term, "' do not fit operand ", inputs.size() - 1,
                         ", of shape ", operand.shape());
      }
      widest_ellipsis = std::max(widest_ellipsis, unnamed);
    }
    const Labels right = arrow != Labels::npos ? text.substr(arrow + 2) : implied_output(left);
    letters_in(right);
    output = spelled_out(right, widest_ellipsis);
    for (const char label : output) {
      if (label > '9' && (std::ranges::count(output, label) > 1 || !has(left, label))) {
        fail<ValueError>(call, "the output's subscript '", Labels(1, label),
                         "' must appear once there, and in some operand");
      }
    }
  }

  std::vector<Labels> inputs;
  Labels output;

 private:
  static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

  // Returns their number, and refuses anything else but one ellipsis.
  int letters_in(Labels term) const {
    if (const std::size_t at = term.find(dots); at != Labels::npos) term.erase(at, dots.size());
    if (!std::ranges::all_of(term, is_letter))
      fail<ValueError>(call_, "subscripts are letters and at most one '...', but include '",
                       those(term, [](char c) { return !is_letter(c); }), "'");
    return static_cast<int>(term.size());
  }

  static Labels spelled_out(Labels term, int unnamed) {
    const std::size_t at = term.find(dots);
    if (at == Labels::npos) return term;
    Labels digits;
    for (int k = unnamed - 1; k >= 0; --k) digits += static_cast<char>('0' + k);
    return term.replace(at, dots.size(), digits);
  }

  static Labels implied_output(const Labels& left) {
    Labels single =
        those(left, [&](char c) { return is_letter(c) && std::ranges::count(left, c) == 1; });
    std::ranges::sort(single);
    return Labels(dots) + single;
  }

  const char* call_;
};

struct Term {
  Array array;
  Labels labels;
};

class Contraction {
 public:
  Contraction(const char* call, const Equation& equation, const std::vector<Array>& operands)
      : call_(call), output_(equation.output), dtype_(operands[0].dtype()) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      dtype_ = result_type(dtype_, operands[k].dtype());
      note_extents(equation.inputs[k], operands[k].shape());
    }
    if (dtype_ == bool_) fail<TypeError>(call, "the operands must not all hold bool");
    for (std::size_t k = 0; k < operands.size(); ++k)
      terms_.push_back(with_distinct_labels({cast_to(operands[k], dtype_), equation.inputs[k]}));
    choose_order();
  }

  Array result() const {
    const Term all = contracted(splits_.size() - 1);
    const Array y = arranged(all, output_, shape_of(output_));
    // A lone operand may have been only rearranged, and the result must not share its memory.
    return terms_.size() == 1 ? dense_copy(y, dtype_) : y;
  }

 private:
  void note_extents(const Labels& labels, const Shape& shape) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      const Extent own = extent_of(shape, axis);
      Extent& known = extents_.try_emplace(labels[axis], own).first->second;
      const bool repeats = std::ranges::count(labels, labels[axis]) > 1;
      const Extent first = extent_of(shape, static_cast<int>(labels.find(labels[axis])));
      if ((own != known && own != 1 && known != 1) || (repeats && own != first)) {
        fail<ShapeError>(call_, "the subscript '",
                         labels[axis] > '9' ? Labels(1, labels[axis]) : Labels(dots),
                         "' has the extents ", own != known ? known : first, " and ", own);
      }
      if (own != 1) known = own;
    }
  }

  // Takes the diagonals of repeated labels, and drops the axes of extent 1, which broadcast.
  static Term with_distinct_labels(Term term) {
    for (int axis = term.array.ndim() - 1; axis >= 0; --axis) {
      const char label = term.labels[axis];
      const auto first = static_cast<int>(term.labels.find(label));
      if (extent_of(term.array, axis) == 1) {
        term.array = squeeze(term.array, axis);
      } else if (first != axis) {
        const Array pairs = moveaxis(term.array, Shape{first, axis}, Shape{-2, -1});
        term.array = moveaxis(linalg::diagonal(pairs), -1, first);
      } else {
        continue;
      }
      term.labels.erase(static_cast<std::size_t>(axis), 1);
    }
    return term;
  }

  // Returns the labels that the product of a subset of the terms must keep.
  LabelSet kept_by(std::size_t subset) const {
    return labels_[subset] & (labels_[labels_.size() - 1 - subset] | set_of(output_));
  }

  void choose_order() {
    labels_.resize(std::size_t{1} << terms_.size());
    for (std::size_t subset = 1; subset < labels_.size(); ++subset) {
      labels_[subset] =
          labels_[subset & (subset - 1)] | set_of(terms_[std::countr_zero(subset)].labels);
    }
    splits_.resize(labels_.size());
    std::vector<double> costs(labels_.size());
    std::vector<LabelSet> kept(labels_.size());
    for (std::size_t subset = 1; subset < labels_.size(); ++subset) {
      kept[subset] = kept_by(subset);
      // The part that lacks the last term is on the left, which keeps the order that was written.
      const std::size_t others = subset - std::bit_floor(subset);
      for (std::size_t left = others; left > 0; left = (left - 1) & others) {
        const std::size_t right = subset - left;
        const double cost = costs[left] + costs[right] + count_of(kept[left] | kept[right]);
        if (splits_[subset] != 0 && cost >= costs[subset]) continue;
        costs[subset] = cost;
        splits_[subset] = left;
      }
    }
  }

  double count_of(const LabelSet& labels) const {
    double count = 1;
    for (const auto& [label, extent] : extents_) {
      if (labels[static_cast<std::size_t>(label)])
        count *= extent.is_symbolic() ? symbolic_length : static_cast<double>(extent.code());
    }
    return count;
  }

  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(extents_.at(label));
    return shape;
  }
  Extent merged(const Labels& labels) const { return size_of(call_, shape_of(labels)); }

  // Returns an axis for each label, of extent 1 where the term lacks it.
  Shape shape_within(const Term& term, const Labels& labels) const {
    Shape shape;
    for (const char label : labels)
      shape.push_back(has(term.labels, label) ? extents_.at(label) : Extent(1));
    return shape;
  }

  static Array arranged(const Term& term, const Labels& order, const Shape& shape) {
    Shape axes;
    for (const char label : order) {
      if (has(term.labels, label)) axes.push_back(term.labels.find(label));
    }
    return reshape(permute_dims(term.array, axes), shape);
  }

  Term summed(const Term& term, const LabelSet& kept) const {
    const auto stays = [&](char label) { return kept[static_cast<std::size_t>(label)]; };
    Shape axes;
    for (int axis = 0; axis < term.array.ndim(); ++axis) {
      if (!stays(term.labels[axis])) axes.push_back(axis);
    }
    if (axes.empty()) return term;
    return {sum(term.array, {.axis = axes, .dtype = dtype_}), those(term.labels, stays)};
  }

  // A symbolic axis is never merged with others, so that a program can stream along it.
  Term multiplied(const Term& a, const Term& b, const LabelSet& kept) const {
    const auto stays = [&](char c) { return kept[static_cast<std::size_t>(c)]; };
    const auto is_long = [&](char c) { return stays(c) && extents_.at(c).is_symbolic(); };
    const Labels all = a.labels + those(b.labels, [&](char c) { return !has(a.labels, c); });
    const auto fixed_in = [&](bool in_a, bool in_b) {
      return those(all, [&](char c) {
        return stays(c) && !is_long(c) && has(a.labels, c) == in_a && has(b.labels, c) == in_b;
      });
    };
    const Labels leading = those(all, is_long);
    const Labels inner = those(all, [&](char c) { return !stays(c); });
    const Labels batch = fixed_in(true, true);
    const Labels rows = fixed_in(true, false);
    const Labels columns = fixed_in(false, true);
    const Labels labels = leading + batch + rows + columns;
    if (inner.empty()) {
      return {arranged(a, labels, shape_within(a, labels)) *
                  arranged(b, labels, shape_within(b, labels)),
              labels};
    }
    const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
      return arranged(
          term, leading + batch + down + across,
          joined(shape_within(term, leading), {merged(batch), merged(down), merged(across)}));
    };
    return {
        reshape(matmul(matrices(a, rows, inner), matrices(b, inner, columns)), shape_of(labels)),
        labels};
  }

  Term contracted(std::size_t subset) const {
    const std::size_t left = splits_[subset];
    if (left == 0) return summed(terms_[std::countr_zero(subset)], kept_by(subset));
    const Term first = contracted(left);
    return multiplied(first, contracted(subset - left), kept_by(subset));
  }

  const char* call_;
  Labels output_;
  DType dtype_;
  std::map<char, Extent> extents_;
  std::vector<Term> terms_;
  // These have an entry for each subset of the terms: all of its labels, and its left factor.
  std::vector<LabelSet> labels_;
  std::vector<std::size_t> splits_;
};

}  // namespace
}  // namespace detail

Array einsum(std::string_view subscripts, const std::vector<Array>& operands) {
  using namespace detail;
  const Call call("xp::einsum", arguments_of("an operand", operands));
  if (operands.empty() || operands.size() > most_operands) {
    fail<ValueError>(call.name(), "there must be from 1 to ", most_operands,
                     " operands, but there are ", operands.size());
  }
  return Contraction(call.name(), Equation(call.name(), subscripts, operands), operands).result();
}

}  // namespace xp
