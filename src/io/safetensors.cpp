#include "io/safetensors.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

#include "io/json.hpp"

namespace xp::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr const char* metadata_key = "__metadata__";
constexpr int64_t length_bytes = sizeof(std::uint64_t);

// These are in the order of DType.
constexpr std::string_view tensor_dtypes[] = {"BOOL", "I8",  "I16", "I32", "I64", "U8",
                                              "U16",  "U32", "U64", "F32", "F64"};

// The tensor's offset counts from the end of the header. The second number is where it ends.
std::pair<SafetensorsFile::Tensor, int64_t> tensor_from(const char* context, const Json& entry) {
  const std::string& word = text_in(context, "a dtype", member_of(context, entry, "dtype"));
  const auto* found = std::ranges::find(tensor_dtypes, word);
  if (found == std::end(tensor_dtypes))
    fail<ValueError>(context, "a tensor has the dtype '", word, "', which xp lacks");
  SafetensorsFile::Tensor tensor{static_cast<DType>(found - tensor_dtypes), {}, 0};
  for (const Json& extent :
       list_in(context, "a shape", member_of(context, entry, "shape"), max_rank))
    tensor.shape.push_back(extent_in(context, "an extent", extent));
  const Json::array_t& range =
      list_in(context, "data_offsets", member_of(context, entry, "data_offsets"), 2);
  if (range.size() != 2) fail<ValueError>(context, "data_offsets must have two entries");
  tensor.offset = integer_in(context, "an offset", range[0]);
  const int64_t end = integer_in(context, "an offset", range[1]);
  if (tensor.offset < 0 || end < tensor.offset ||
      end - tensor.offset != checked_bytes(context, tensor.shape, tensor.dtype))
    fail<ValueError>(context, "the header is damaged: a tensor's offsets do not fit its shape");
  return {tensor, end};
}

}  // namespace

void write_safetensors(const char* context, const std::string& path, const Metadata& metadata,
                       const std::map<std::string, Array>& tensors) {
  // With the widest elements first, every tensor is aligned for a reader that maps the file.
  std::vector<std::pair<std::string, Array>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& entry) { return itemsize(entry.second.dtype()); });
  Json header{{metadata_key, metadata}};
  std::vector<std::string_view> parts(2);
  int64_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    header[name] = {{"dtype", tensor_dtypes[static_cast<int>(tensor.dtype())]},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {offset, offset + std::ssize(bytes_in(tensor))}}};
    parts.push_back(bytes_in(tensor));
    offset += std::ssize(bytes_in(tensor));
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  if (std::ssize(text) > most_safetensors_header_bytes) {
    fail<ValueError>(context, "the header would have ", text.size(), " bytes, past the limit of ",
                     most_safetensors_header_bytes);
  }
  const std::uint64_t length = text.size();
  parts[0] = {reinterpret_cast<const char*>(&length), sizeof length};
  parts[1] = text;
  replace_file(context, path, parts);
}

std::string SafetensorsFile::read_header() {
  if (file_.size() == 0) fail<ValueError>(context_, "the file is empty");
  char start[length_bytes + 1] = {};
  file_.read(0, start, std::min<int64_t>(file_.size(), sizeof start));
  std::uint64_t length = 0;
  std::memcpy(&length, start, sizeof length);
  // Text has no zero bytes, so its first eight give a length that no header has.
  if (start[length_bytes] != '{' || length >> 56 != 0)
    fail<ValueError>(context_, "this is not a safetensors file, as the file of a program is");
  if (length > most_safetensors_header_bytes) {
    fail<ValueError>(context_, "the header has ", length, " bytes, past the limit of ",
                     most_safetensors_header_bytes);
  }
  if (static_cast<int64_t>(length) > file_.size() - length_bytes)
    fail<ValueError>(context_, "the file is cut short: it ends inside its header");
  std::string text(length, ' ');
  file_.read(length_bytes, text.data(), std::ssize(text));
  return text;
}

SafetensorsFile::SafetensorsFile(const char* context, const std::string& path)
    : context_(context), file_(context, path) {
  const std::string text = read_header();
  const Json header = parse_json(context, "the header", text);
  const int64_t data_offset = length_bytes + std::ssize(text);
  const int64_t data_bytes = file_.size() - data_offset;
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (const auto& [key, entry] : header.items()) {
    if (key == metadata_key) {
      for (const auto& [name, value] : entry.items())
        metadata_[name] = text_in(context, "each entry of the metadata", value);
      continue;
    }
    auto [tensor, end] = tensor_from(context, entry);
    if (end > data_bytes)
      fail<ValueError>(context, "the file is cut short: it ends inside the tensor ", key);
    ranges.emplace_back(tensor.offset, end);
    tensor.offset += data_offset;
    tensors_.emplace(key, tensor);
  }
  std::ranges::sort(ranges);
  int64_t reached = 0;
  for (const auto& [begin, end] : ranges) {
    if (std::exchange(reached, end) != begin)
      fail<ValueError>(context, "the header is damaged: the tensors overlap or leave a gap");
  }
  if (reached != data_bytes)
    fail<ValueError>(context, "the file is damaged: ", data_bytes - reached,
                     " bytes follow its tensors");
}

void SafetensorsFile::read(const Tensor& tensor, const Array& elements) const {
  file_.read(tensor.offset, bytes_of(elements), std::ssize(bytes_in(elements)));
}

}  // namespace xp::detail
