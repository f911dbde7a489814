#include "md/deepmd/document.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>
#include <utility>

namespace xp::detail::md::deepmd {

// yaml-cpp's own nodes take several times this memory, and a model has a million numbers.
struct Entry::Item {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  /// For a key: whether it was asked for. For a map: whether any key was.
  mutable bool is_read = false;
  std::string text = {};
  /// About the bytes of text that it stands for, with every alias written out.
  std::size_t written_size = 0;
  /// A map's are its keys and values in turn.
  std::vector<std::shared_ptr<const Item>> children = {};
};

namespace {

using Item = Entry::Item;
using Kind = Item::Kind;

class TreeBuilder final : public YAML::EventHandler {
 public:
  std::shared_ptr<const Item> root = std::make_shared<Item>();

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override { finish({{}, anchor}); }
  void OnScalar(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    finish({{.kind = Kind::scalar, .text = value}, anchor});
  }
  void OnSequenceStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/,
                       YAML::anchor_t anchor, YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({{Kind::list}, anchor});
  }
  void OnMapStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({{Kind::map}, anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  // Aliases of aliases multiply, so that a small file could stand for more data than memory holds.
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw YAML::Exception(mark, "an alias stands for something that contains it");
    aliased_size_ += found->second->written_size;
    if (aliased_size_ > most_aliased_size + static_cast<std::size_t>(mark.pos))
      throw YAML::Exception(
          mark,
          "the aliases stand for 1 MB more than the file holds up to here, which is the limit");
    attach(found->second);
  }

 private:
  struct Anchored {
    Item node;
    YAML::anchor_t anchor;
  };

  void close() {
    Anchored last = std::move(open_.back());
    open_.pop_back();
    finish(std::move(last));
  }
  void finish(Anchored done) {
    done.node.written_size = done.node.text.size() + 2;
    for (const auto& child : done.node.children) done.node.written_size += child->written_size;
    const auto node = std::make_shared<const Item>(std::move(done.node));
    if (done.anchor != YAML::NullAnchor) anchors_[done.anchor] = node;
    attach(node);
  }
  void attach(const std::shared_ptr<const Item>& node) {
    (open_.empty() ? root : open_.back().node.children.emplace_back()) = node;
  }

  static constexpr std::size_t most_aliased_size = 1'000'000;

  std::size_t aliased_size_ = 0;
  std::vector<Anchored> open_;
  std::map<YAML::anchor_t, std::shared_ptr<const Item>> anchors_;
};

std::optional<double> finite_number(const Item& node) {
  const char* end = node.text.data() + node.text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(node.text.data(), end, value);
  return error == std::errc() && stop == end && std::isfinite(value) ? std::optional(value)
                                                                     : std::nullopt;
}

std::optional<bool> truth_of(const Item& node) {
  if (node.text == "true" || node.text == "True" || node.text == "TRUE") return true;
  if (node.text == "false" || node.text == "False" || node.text == "FALSE") return false;
  return std::nullopt;
}

bool is_off(const Item& node) {
  if (node.kind == Kind::scalar)
    return node.text.empty() || node.text == "None" || node.text == "none" ||
           truth_of(node) == false || finite_number(node) == 0;
  return std::ranges::all_of(node.children,
                             [](const auto& child) { return child->kind == Kind::null; });
}

/// What a file is, if its first bytes or its name show one of DeePMD-kit's other formats.
std::optional<std::string> other_format(const std::filesystem::path& path, std::string_view start) {
  if (start.starts_with("PK\3\4"))
    return "a zip archive, as DeePMD-kit's PyTorch models (.pth, .pt, .pte, .pt2) are";
  if (start.starts_with("\x89HDF")) return "an HDF5 file, as DeePMD-kit's .dp and .hlo models are";
  if (start.starts_with("\x1f\x8b")) return "compressed with gzip";
  if (start.starts_with("{\"base_code\"") || path.extension() == ".pdiparams")
    return "a Paddle model";
  if (path.extension() == ".pb" ||
      (start.starts_with('\n') && start.find('\x12') != std::string_view::npos))
    return "a TensorFlow graph";
  if (start.find(std::string_view("\0\0\0\0", 4)) != std::string_view::npos) return "a binary file";
  return std::nullopt;
}

std::string quoted(const Item& node) {
  return node.kind == Kind::scalar ? "'" + node.text.substr(0, 40) + "'"
         : node.kind == Kind::null ? "null"
                                   : "a list or map";
}

void flatten(const Entry& array, const Item& node, std::size_t axis, Numbers& into) {
  if (axis == into.shape.size()) {
    const std::optional<double> value = finite_number(node);
    if (!value) array.fail("holds " + quoted(node) + " where a finite number belongs");
    return into.values.push_back(*value);
  }
  if (node.kind != Kind::list || std::ssize(node.children) != into.shape[axis])
    array.fail("has rows of different lengths");
  for (const auto& child : node.children) flatten(array, *child, axis + 1, into);
}

}  // namespace

Entry::Entry(std::shared_ptr<const Item> node, std::string place)
    : node_(std::move(node)), place_(std::move(place)) {}

Entry Entry::read_file(const std::string& path) {
  const std::string advice = "; make the YAML with 'dp convert-backend MODEL MODEL.yaml'";
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw ModelError(path + ": is a directory, not a model in YAML" + advice);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw ModelError(path + ": cannot open: " + std::generic_category().message(errno));
  std::string start(256, '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  if (const auto format = other_format(path, start))
    throw ModelError(path + ": is " + *format + ", not a model in YAML" + advice);
  if (start.find(" atoms") != std::string_view::npos &&
      start.find("atom types") != std::string_view::npos)
    throw ModelError(path + ": is a LAMMPS data file, not a model");
  // The text is joined in memory, because a pipe cannot be rewound after a look at its start.
  std::stringstream text;
  text << start << file.rdbuf();
  text.clear();

  TreeBuilder builder;
  try {
    YAML::Parser parser(text);
    parser.HandleNextDocument(builder);
    TreeBuilder rest;
    while (builder.root->kind == Kind::map && parser.HandleNextDocument(rest)) {
      if (rest.root->kind != Kind::null)
        throw ModelError(path + ": holds more than one YAML document");
    }
  } catch (const YAML::Exception& error) {
    throw ModelError(path + ":" + std::to_string(error.mark.line + 1) + ": " + error.msg + advice);
  }
  if (builder.root->kind != Kind::map) throw ModelError(path + ": holds no model" + advice);
  if (!Entry(builder.root, path + ": ").has("model"))
    throw ModelError(path + ": has no 'model'" + advice);
  return {builder.root, path + ": "};
}

void Entry::fail(const std::string& reason) const {
  throw ModelError(place_ + (place_.ends_with(' ') ? "the file " : " ") + reason);
}

const Entry::Item* Entry::find(std::string_view key) const {
  if (node_->kind != Kind::map) fail("must be a map");
  node_->is_read = true;
  const Item* value = nullptr;
  for (std::size_t k = 0; k < node_->children.size(); k += 2) {
    if (node_->children[k]->text != key) continue;
    if (value != nullptr) fail("has '" + std::string(key) + "' twice");
    node_->children[k]->is_read = true;
    value = node_->children[k + 1].get();
  }
  return value;
}

Entry Entry::operator[](std::string_view key) const {
  const Item* value = find(key);
  if (value == nullptr) fail("has no '" + std::string(key) + "'");
  return {{node_, value}, place_ + (place_.ends_with(' ') ? "" : "/") + std::string(key)};
}

bool Entry::has(std::string_view key) const {
  const Item* value = find(key);
  return value != nullptr && value->kind != Kind::null;
}

std::vector<Entry> Entry::items() const {
  if (node_->kind != Kind::list) fail("must be a list");
  std::vector<Entry> entries;
  entries.reserve(node_->children.size());
  for (const auto& child : node_->children)
    entries.push_back({child, place_ + "/" + std::to_string(entries.size())});
  return entries;
}

std::vector<Entry> Entry::items(std::size_t count) const {
  std::vector<Entry> entries = items();
  if (entries.size() != count)
    fail("has " + std::to_string(entries.size()) + " items, not " + std::to_string(count));
  return entries;
}

std::string Entry::text() const {
  if (node_->kind != Kind::scalar) fail("must be a word, not " + quoted(*node_));
  return node_->text;
}

bool Entry::truth() const {
  const std::optional<bool> value = truth_of(*node_);
  if (!value) fail("must be true or false, not " + quoted(*node_));
  return *value;
}

double Entry::number() const {
  const std::optional<double> value = finite_number(*node_);
  if (!value) fail("must be a finite number, not " + quoted(*node_));
  return *value;
}

int Entry::integer(int lowest, int highest) const {
  const double value = number();
  if (value < lowest || value > highest || value != std::floor(value))
    fail("is " + quoted(*node_) + ", but only whole numbers from " + std::to_string(lowest) +
         " to " + std::to_string(highest) + " are supported");
  return static_cast<int>(value);
}

Numbers Entry::numbers() const {
  skip({"@class", "@is_variable", "@version"});
  require_among("dtype", {"float64", "float32"});
  const Entry value = (*this)["value"];
  Numbers array;
  for (const Item* node = value.node_.get(); node != nullptr && node->kind == Kind::list;
       node = node->children.empty() ? nullptr : node->children[0].get())
    array.shape.push_back(std::ssize(node->children));
  if (array.shape.size() > 3) fail("has more than three axes");
  flatten(*this, *value.node_, 0, array);
  return array;
}

void Entry::skip(Words keys) const {
  for (const std::string_view key : keys) find(key);
}

void Entry::require_off(Words keys) const {
  for (const std::string_view key : keys) {
    const Item* value = find(key);
    if (value != nullptr && !is_off(*value))
      (*this)[key].fail("is set, and " + std::string(key) + " is not implemented");
  }
}

void Entry::require_rest_off() const {
  if (node_->kind != Kind::map) fail("must be a map");
  for (std::size_t k = 0; k < node_->children.size(); k += 2) {
    const Item& key = *node_->children[k];
    if (!key.is_read && !key.text.starts_with('_') && !is_off(*node_->children[k + 1]))
      require_off({key.text});
  }
}

void Entry::require_among(std::string_view key, Words values) const {
  const Item* value = find(key);
  if (value == nullptr || std::ranges::count(values, value->text) > 0) return;
  std::string known;
  for (const std::string_view word : values)
    known += (known.empty() ? "" : ", ") + std::string(word);
  (*this)[key].fail("is " + quoted(*value) + ", which is not implemented; it may be " + known);
}

void Entry::require_all_read() const {
  const auto& children = node_->children;
  if (node_->kind == Kind::list && !children.empty() && children[0]->kind == Kind::map) {
    for (const Entry& item : items()) item.require_all_read();
  }
  for (std::size_t k = 0; node_->kind == Kind::map && node_->is_read && k < children.size();
       k += 2) {
    if (!children[k]->is_read)
      fail("has the option " + quoted(*children[k]) + ", which is not implemented");
    (*this)[children[k]->text].require_all_read();
  }
}

}  // namespace xp::detail::md::deepmd
