// This file parses and formats .npy headers. A file is not trusted, so every length that it states
// is checked against its real size.

#include "io/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "core/geometry.hpp"
#include "core/message.hpp"

namespace xp::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

// Returns NumPy's code for a dtype without its byte order, such as "f8".
std::string type_code(DType dtype) {
  const char* kind = is_bool(dtype)       ? "b"
                     : is_signed(dtype)   ? "i"
                     : is_unsigned(dtype) ? "u"
                     : is_float(dtype)    ? "f"
                                          : "c";
  return join({kind, itemsize(dtype)});
}

// Shortens text from the file and makes it safe to print.
std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 24));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

// Parses the header's dict, which must have the keys descr, fortran_order and shape, once each and
// in any order. `rest_` is the text that has not been read yet.
class DictParser {
 public:
  DictParser(const char* context, std::string_view text) : context_(context), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    bool seen[3] = {};
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      const int number = key == "descr" ? 0 : (key == "fortran_order" ? 1 : 2);
      if (number == 2 && key != "shape")
        fail<ValueError>(context_, "the header has the unknown key '", excerpt(key), "'");
      if (seen[number])
        fail<ValueError>(context_, "the header has the key '", excerpt(key), "' twice");
      seen[number] = true;
      if (number == 0) read_dtype(header);
      if (number == 1) header.fortran_order = boolean();
      if (number == 2) header.shape = shape();
      if (!accept(",") && !rest_.starts_with('}')) malformed("',' or '}'");
    }
    skip_spaces();
    if (!rest_.empty()) malformed("its end");
    if (!seen[0] || !seen[1] || !seen[2]) {
      fail<ValueError>(context_, "the header lacks the key '",
                       !seen[0] ? "descr" : (!seen[1] ? "fortran_order" : "shape"), "'");
    }
    return header;
  }

 private:
  [[noreturn]] void malformed(const std::string& wanted) const {
    fail<ValueError>(context_, "the header is malformed: expected ", wanted, " at '",
                     excerpt(rest_), "'");
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(const char* token) {
    if (!accept(token)) malformed(join({"'", token, "'"}));
  }

  std::string_view string() {
    accept("u");  // Python 2 puts this before a Unicode string.
    const bool is_quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = is_quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) malformed("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) malformed("True or False");
    return false;
  }

  Shape shape() {
    Shape extents;
    expect("(");
    while (!accept(")")) {
      int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error == std::errc::result_out_of_range)
        fail<ValueError>(context_, "an extent overflows at '", excerpt(rest_), "'");
      if (error != std::errc()) malformed("an extent");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2 puts this after a long integer.
      if (extents.size() == max_rank)
        fail<ShapeError>(context_, "the array has more than ", max_rank,
                         " axes, which is the limit");
      extents.push_back(extent);
      if (!accept(",") && !rest_.starts_with(')')) malformed("',' or ')'");
    }
    return extents;
  }

  void read_dtype(NpyHeader& header) {
    if (accept("[") || accept("{") || accept("("))
      fail<TypeError>(context_, "record (structured) dtypes are not supported");
    const std::string_view given = string();
    std::string_view code = given;
    if (code.find_first_of("<>|=") == 0) {
      header.swapped = (code[0] == '<' || code[0] == '>') && code[0] != native_order;
      code.remove_prefix(1);
    }
    for (int number = 0; number <= static_cast<int>(complex128); ++number) {
      header.dtype = static_cast<DType>(number);
      if (code == type_code(header.dtype) || code == name(header.dtype) ||
          (code == "?" && is_bool(header.dtype)))
        return;
    }
    fail<TypeError>(context_, "the ", kind_of(code), "dtype '", excerpt(given),
                    "' is not supported");
  }

  // Names the kind of an unsupported dtype, for the error message.
  static const char* kind_of(std::string_view code) {
    if (code == "f2") return "float16 ";
    switch (code.empty() ? ' ' : code[0]) {
      case 'O':
        return "object ";
      case 'V':
        return "record ";
      case 'S':
      case 'U':
        return "string ";
      case 'M':
      case 'm':
        return "date or time ";
      default:
        return "";
    }
  }

  const char* context_;
  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(const char* context, std::string_view start, int64_t file_bytes) {
  const auto require_bytes = [&](int64_t needed) {
    if (file_bytes < needed)
      fail<ValueError>(context, "the file is truncated: it has ", file_bytes,
                       " bytes, and its header needs ", needed);
  };
  if (start.starts_with("PK\x03\x04"))
    fail<ValueError>(context, "this is a .npz (zip) archive; unzip it and load its .npy files");
  if (!magic.starts_with(start.substr(0, magic.size())))
    fail<ValueError>(context, "this is not a .npy file: it lacks the magic string");
  require_bytes(10);
  const auto byte = [&](int position) {
    return int64_t{static_cast<unsigned char>(start[static_cast<std::size_t>(position)])};
  };
  if (byte(6) < 1 || byte(6) > 3 || byte(7) != 0) {
    fail<ValueError>(context, "format version ", byte(6), ".", byte(7),
                     " is not supported; 1.0, 2.0 and 3.0 are");
  }
  // The length is little-endian, in two bytes for version 1.0 and in four for the later ones.
  const int prefix = byte(6) == 1 ? 10 : 12;
  require_bytes(prefix);
  int64_t length = 0;
  for (int position = prefix - 1; position >= 8; --position) length = length * 256 + byte(position);
  require_bytes(prefix + length);

  // A header may be longer than `start`. It then holds a record dtype or mere padding, and the part
  // that was read tells which.
  NpyHeader header = DictParser(context, start.substr(static_cast<std::size_t>(prefix),
                                                      static_cast<std::size_t>(length)))
                         .parse();
  header.data_offset = prefix + length;
  const int64_t claimed = checked_bytes(context, header.shape, header.dtype);
  if (claimed > file_bytes - header.data_offset) {
    fail<ValueError>(context, "the file is truncated: its header claims ", claimed,
                     " bytes for shape ", header.shape, " in ", header.dtype, ", but it holds ",
                     file_bytes - header.data_offset);
  }
  return header;
}

std::string format_npy_header(DType dtype, const Shape& shape, bool fortran_order) {
  std::string dict = join(
      {"{'descr': '", std::string(1, itemsize(dtype) == 1 ? '|' : native_order), type_code(dtype),
       "', 'fortran_order': ", fortran_order ? "True" : "False", ", 'shape': ", shape, ", }"});
  constexpr std::size_t prefix = 10;
  // Spaces and a newline pad the header, so that the elements start at a multiple of 64 bytes.
  dict.append(63 - (prefix + dict.size()) % 64, ' ').push_back('\n');
  std::string header(magic);
  header += {1, 0, static_cast<char>(dict.size() % 256), static_cast<char>(dict.size() / 256)};
  return header + dict;
}

}  // namespace xp::detail
