#include "md/structures/xyz_file.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "md/structures/foreign_formats.hpp"
#include "md/structures/numbers.hpp"
#include "md/structures/xyz_comment.hpp"
#include "xp/detail/elements.hpp"

namespace xp::detail::md {
namespace {

constexpr std::int64_t most_xyz_columns = 1 << 20;
constexpr std::int64_t most_numbered_types = 1 << 20;

// The columns of a frame's atom lines, by their names in lower case.
class XyzColumns {
 public:
  explicit XyzColumns(const XyzComment& comment)
      : comment_(comment), is_declared_(comment.has("Properties")) {
    std::string text = is_declared_ ? "" : "species:S:1:pos:R:3";
    for (const std::string& word : comment.words("Properties")) text += word;
    std::ranges::replace(text, ':', ' ');
    const std::vector<std::string> parts = split(text);
    if (parts.size() % 3 != 0)
      comment.fail("Properties must list name:type:count for each property");
    for (std::size_t k = 0; k < parts.size(); k += 3) {
      const std::optional<std::int64_t> count = parse_integer(parts[k + 2]);
      if (!count || *count < 1 || *count > most_xyz_columns)
        comment.fail("Properties gives " + in_quotes(parts[k]) + " the count " +
                     in_quotes(parts[k + 2]));
      spans_.emplace(in_lower_case(parts[k]), Span{total_, static_cast<std::size_t>(*count)});
      total_ += static_cast<std::size_t>(*count);
    }
  }

  bool has(const std::string& name) const { return spans_.contains(in_lower_case(name)); }

  // Returns the first column of the first of these properties that is there.
  std::optional<std::size_t> find(std::initializer_list<std::string> names,
                                  std::size_t count) const {
    for (const std::string& name : names) {
      const auto found = spans_.find(in_lower_case(name));
      if (found == spans_.end()) continue;
      if (spans_.count(found->first) > 1) comment_.fail("Properties lists " + name + " twice");
      if (found->second.count != count)
        comment_.fail("Properties must give " + name + " " + std::to_string(count) + " columns");
      return found->second.first;
    }
    return std::nullopt;
  }

  // A plain file may have further columns, whose meaning it does not say.
  void require_all_in(const LineReader& lines) const {
    const std::size_t found = lines.words().size();
    if (found == total_ || (found > total_ && !is_declared_)) return;
    lines.fail("expected an atom's " + std::to_string(total_) + " columns, found " +
               std::to_string(found) + " in " + in_quotes(lines.text()));
  }

 private:
  struct Span {
    std::size_t first;
    std::size_t count;
  };

  const XyzComment& comment_;
  bool is_declared_;
  std::multimap<std::string, Span> spans_;
  std::size_t total_ = 0;
};

std::array<bool, 3> periodic_axes(const XyzComment& comment) {
  const bool has_cell = comment.has("Lattice");
  if (!comment.has("pbc")) return {has_cell, has_cell, has_cell};
  const std::vector<std::string> words = comment.words("pbc");
  if (words.size() != 1 && words.size() != 3)
    comment.fail("pbc must have three flags, as in pbc=\"T T F\"");
  std::array<bool, 3> axes{};
  for (std::size_t k = 0; k < 3; ++k) {
    const std::string word = in_lower_case(words[k % words.size()]);
    axes[k] = word == "t" || word == "true" || word == "1";
    if (!axes[k] && word != "f" && word != "false" && word != "0")
      comment.fail("pbc holds " + in_quotes(word) + ", which is neither T nor F");
    if (axes[k] && !has_cell)
      comment.fail("pbc says that the frame is periodic, but there is no Lattice");
  }
  return axes;
}

void read_cell(const XyzComment& comment, System& system) {
  if (!comment.has("Lattice") && !comment.has("pbc") && (comment.has("cell") || comment.has("box")))
    comment.fail(
        "the cell must be given as Lattice=\"...\"; for open boundaries, add pbc=\"F F F\"");
  system.periodic = periodic_axes(comment);
  const std::optional<std::vector<double>> cell = comment.numbers("Lattice", {9});
  if (!cell) return;
  const std::vector<double>& n = *cell;
  system.box = {{n[0], n[1], n[2]}, {n[3], n[4], n[5]}, {n[6], n[7], n[8]}};
  if (system.periodic == std::array{true, true, true} && !has_volume(system.box))
    comment.fail("the Lattice has no volume; for open boundaries, add pbc=\"F F F\"");
}

// Six numbers are in Voigt's order: xx, yy, zz, yz, xz, xy.
std::optional<std::array<double, 9>> tensor_in(const XyzComment& comment, const std::string& key,
                                               double factor) {
  const std::optional<std::vector<double>> numbers = comment.numbers(key, {9, 6});
  if (!numbers) return std::nullopt;
  constexpr std::size_t voigt[] = {0, 5, 4, 5, 1, 3, 4, 3, 2};
  std::array<double, 9> tensor{};
  for (std::size_t k = 0; k < 9; ++k)
    tensor[k] = factor * (*numbers)[numbers->size() == 9 ? k : voigt[k]];
  return tensor;
}

void read_labels(const XyzComment& comment, const std::string& prefix, Frame& frame) {
  if (const auto energy = comment.numbers(prefix + "energy", {1}))
    frame.labels.energy = energy->front();
  for (const char* key : {"virial", "virials"}) {
    if (!frame.labels.virial) frame.labels.virial = tensor_in(comment, prefix + key, 1);
  }
  if (!frame.labels.virial && has_volume(frame.system.box))
    frame.labels.virial = tensor_in(comment, prefix + "stress", -volume(frame.system.box));
}

class XyzReader {
 public:
  XyzReader(std::istream& input, const std::string& name, const FrameRequest& request)
      : lines_(input, name, LineReader::Start::at_first_line), name_(name), request_(request) {}

  NamedFrames read() {
    if (lines_.at_end()) lines_.fail("the file has no frames");
    for (; !lines_.at_end() && std::ssize(found_.frames) < request_.most_frames; lines_.advance())
      found_.frames.push_back(read_frame());
    if (request_.has_names_of_types && !found_.names.empty()) order_by_numbers();
    return std::move(found_);
  }

 private:
  Frame read_frame() {
    const std::optional<std::int64_t> atoms = parse_integer(lines_.words()[0]);
    if (!atoms || *atoms < 1 || lines_.words().size() > 1) {
      lines_.fail(
          "expected a frame's number of atoms, found " + in_quotes(lines_.text()) +
          (found_.frames.empty() ? "" : "; the frame before may have more atoms than it says"));
    }
    const std::string line = std::to_string(lines_.line_number());
    Frame frame{{}, name_ + ":" + line + ": frame " + std::to_string(found_.frames.size())};
    if (!lines_.advance_one_line()) lines_.fail("the file ends after a frame's number of atoms");
    const XyzComment comment(lines_);
    const XyzColumns columns(comment);
    read_cell(comment, frame.system);

    const bool has_references = comment.has("REF_energy") || columns.has("REF_forces");
    const std::string prefix = request_.label_prefix.value_or(has_references ? "REF_" : "");
    std::optional<std::size_t> forces;
    if (request_.labels != FrameRequest::LabelUse::ignored) {
      read_labels(comment, prefix, frame);
      forces = columns.find({prefix + "forces", prefix + "force"}, 3);
    }
    if (request_.frame_parameters > 0) {
      frame.frame_parameters =
          comment.numbers("fparam", {static_cast<std::size_t>(request_.frame_parameters)})
              .value_or(std::vector<double>());
    }
    const auto each = static_cast<std::size_t>(request_.atom_parameters);
    const std::optional<std::size_t> parameters =
        each > 0 ? columns.find({"aparam"}, each) : std::nullopt;
    const std::optional<std::size_t> species = columns.find({"species", "Z", "numbers"}, 1);
    const std::optional<std::size_t> positions = columns.find({"pos", "positions"}, 3);
    if (!species || !positions) comment.fail("Properties must list species and pos");

    for (std::int64_t atom = 1; atom <= *atoms; ++atom) {
      lines_.advance();
      if (lines_.at_end()) {
        lines_.fail("the file ends after " + std::to_string(atom - 1) + " of the " +
                    std::to_string(*atoms) + " atoms that line " + line + " announces");
      }
      columns.require_all_in(lines_);
      frame.system.ids.push_back(atom);
      frame.system.types.push_back(type_of(lines_.words()[*species], columns.has("species")));
      frame.system.positions.push_back(vector_at(*positions, "the coordinate"));
      if (forces) frame.labels.forces.push_back(vector_at(*forces, "the force"));
      for (std::size_t k = 0; parameters && k < each; ++k)
        frame.atom_parameters.push_back(lines_.real(*parameters + k, "the parameter"));
    }
    return frame;
  }

  Vec3 vector_at(std::size_t column, std::string_view what) const {
    return {lines_.real(column, what), lines_.real(column + 1, what),
            lines_.real(column + 2, what)};
  }

  // Species such as 2 or Type_2 have an order of their own, from 1 or else from 0.
  void order_by_numbers() {
    std::vector<std::int64_t> numbers;
    for (const std::string& name : found_.names) {
      const auto number = parse_integer(name.starts_with("Type_") ? name.substr(5) : name);
      if (!number || *number < 0 || *number > most_numbered_types) return;
      numbers.push_back(*number);
    }
    const std::int64_t first = std::min<std::int64_t>(std::ranges::min(numbers), 1);
    std::vector<std::string> names(std::ranges::max(numbers) - first + 1);
    for (std::size_t k = 0; k < numbers.size(); ++k) names[numbers[k] - first] = found_.names[k];
    found_.names = names;
    for (Frame& frame : found_.frames) {
      for (std::int64_t& type : frame.system.types) type = numbers[type] - first;
    }
  }

  std::int64_t type_of(std::string species, bool may_be_a_type) {
    const std::optional<std::int64_t> number = parse_integer(species);
    if (number && !(may_be_a_type && request_.has_names_of_types)) {
      if (const auto symbol = element_of_number(*number)) species = *symbol;
    } else if (species.size() > 2 && species.starts_with('"') && species.ends_with('"')) {
      species = species.substr(1, species.size() - 2);
    }
    const auto [entry, is_new] = types_.emplace(species, std::ssize(found_.names));
    if (is_new) found_.names.push_back(species);
    return entry->second;
  }

  LineReader lines_;
  const std::string& name_;
  const FrameRequest& request_;
  std::map<std::string, std::int64_t> types_;
  NamedFrames found_;
};

}  // namespace

bool is_xyz(const std::string& path, std::string_view text) {
  std::istringstream start{std::string(text.substr(0, std::size_t{1} << 20))};
  LineReader lines(start, path, LineReader::Start::at_first_line);
  std::vector<std::vector<std::string>> opening{lines.words()};
  for (int line = 0; line < 3 && lines.advance_one_line(); ++line)
    opening.push_back(split(lines.whole_line()));
  const std::string name = in_lower_case(path);
  return !has_data_header(opening) &&
         (name.ends_with(".xyz") || name.ends_with(".extxyz") || starts_like_xyz(opening));
}

NamedFrames read_xyz(std::istream& input, const std::string& name, const FrameRequest& request) {
  return XyzReader(input, name, request).read();
}

}  // namespace xp::detail::md
