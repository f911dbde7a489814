// This file formats elements for printing. The notation and the number of decimals are chosen from
// all the elements together, so that their columns line up.

#include "io/number_format.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/element.hpp"
#include "core/geometry.hpp"
#include "core/message.hpp"

namespace xp::detail {
namespace {

using Words = std::vector<std::string>;

// This is NumPy's default precision.
constexpr int most_decimals = 8;

struct Digits {
  std::string whole;  // It includes the sign.
  std::string fraction;
  std::string exponent;  // It includes its sign, and is empty in fixed notation.
};

// Returns the shortest digits that read back as the value, or exactly `decimals` decimals if that
// is given.
template <class T, class... Decimals>
Digits digits_of(T value, std::chars_format format, bool shows_plus, Decimals... decimals) {
  char buffer[64];
  const std::string text(
      buffer, std::to_chars(buffer, buffer + sizeof buffer, value, format, decimals...).ptr);
  const std::size_t e = std::min(text.find('e'), text.size());
  const std::size_t point = std::min(text.find('.'), e);
  return {join({shows_plus && !std::signbit(value) ? "+" : "", text.substr(0, point)}),
          point < e ? text.substr(point + 1, e - point - 1) : "",
          e < text.size() ? text.substr(e + 1) : ""};
}

// Returns the shortest digits, rounded to `most_decimals` decimals if they have more.
template <class T>
Digits rounded_digits(T value, std::chars_format format, bool shows_plus) {
  Digits digits = digits_of(value, format, shows_plus);
  if (digits.fraction.size() <= most_decimals) return digits;
  digits = digits_of(value, format, shows_plus, most_decimals);
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  return digits;
}

template <class T>
std::string special_name(T value, bool shows_plus) {
  return join({value < 0 ? "-" : (shows_plus ? "+" : ""), std::isnan(value) ? "nan" : "inf"});
}

// Scientific notation is needed if the finite, non-zero values are very large, very small, or far
// apart in size.
template <class T>
bool needs_exponents(const std::vector<T>& values) {
  T largest = 0;
  T smallest = highest<T>;
  for (const T value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  return largest >= (sizeof(T) == 4 ? T(1e6) : T(1e8)) || smallest < T(1e-4) ||
         largest / smallest > 1000;
}

void align_right(Words& words) {
  std::size_t width = 0;
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
}

template <class T>
Words format_reals(const std::vector<T>& values, bool shows_plus) {
  const bool scientific = needs_exponents(values);
  const auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  std::size_t decimals = 0;
  std::size_t exponent_width = 0;
  for (const T value : values) {
    if (!std::isfinite(value)) continue;
    const Digits digits = rounded_digits(value, format, shows_plus);
    decimals = std::max(decimals, digits.fraction.size());
    exponent_width = std::max(exponent_width, digits.exponent.size());
  }

  Words words;
  for (const T value : values) {
    if (!std::isfinite(value)) {
      words.push_back(special_name(value, shows_plus));
      continue;
    }
    Digits digits = rounded_digits(value, format, shows_plus);
    if (scientific && digits.fraction.size() < decimals)
      digits = digits_of(value, format, shows_plus, static_cast<int>(decimals));
    digits.fraction.resize(decimals, ' ');
    if (scientific) digits.exponent.insert(1, exponent_width - digits.exponent.size(), '0');
    words.push_back(
        join({digits.whole, ".", digits.fraction, scientific ? "e" : "", digits.exponent}));
  }
  align_right(words);
  return words;
}

// Picks one real from each element. A step of 2 picks one part of each complex number.
template <class T>
std::vector<T> every(const Array& values, int step, int first) {
  std::vector<T> picked;
  picked.reserve(static_cast<std::size_t>(values.size()));
  for (int64_t i = 0; i < values.size(); ++i)
    picked.push_back(read_element(data_of<T>(values), i * step + first));
  return picked;
}

// Formats a value as Python prints a float. The parts of a complex number drop the ".0".
template <class T>
std::string format_lone_real(T value, bool shows_plus, bool keeps_point) {
  if (!std::isfinite(value)) return special_name(value, shows_plus);
  const double size = std::abs(value);
  const bool fixed = size == 0 || (size >= 1e-4 && size < (sizeof(T) == 4 ? 1e6 : 1e16));
  Digits digits = digits_of(value, fixed ? std::chars_format::fixed : std::chars_format::scientific,
                            shows_plus);
  if (fixed && keeps_point && digits.fraction.empty()) digits.fraction = "0";
  return join({digits.whole, digits.fraction.empty() ? "" : ".", digits.fraction, fixed ? "" : "e",
               digits.exponent});
}

}  // namespace

Words format_elements(const Array& values) {
  return visit_real(real_part(values.dtype()), [&]<class T>(T) {
    Words words;
    if constexpr (std::is_floating_point_v<T>) {
      if (!is_complex(values.dtype())) return format_reals(every<T>(values, 1, 0), false);
      words = format_reals(every<T>(values, 2, 0), false);
      Words imaginary = format_reals(every<T>(values, 2, 1), true);
      for (std::size_t i = 0; i < words.size(); ++i)
        words[i] += imaginary[i].insert(imaginary[i].find_last_not_of(' ') + 1, "j");
    } else if constexpr (std::is_same_v<T, bool>) {
      for (const bool value : every<T>(values, 1, 0)) words.emplace_back(value ? " True" : "False");
    } else {
      for (const T value : every<T>(values, 1, 0)) words.push_back(std::to_string(value));
      align_right(words);
    }
    return words;
  });
}

std::string format_lone_element(const Array& value) {
  return visit_real(real_part(value.dtype()), [&]<class T>(T) -> std::string {
    const T* parts = data_of<T>(value);
    if constexpr (std::is_floating_point_v<T>) {
      if (!is_complex(value.dtype())) return format_lone_real(parts[0], false, true);
      if (parts[0] == 0 && !std::signbit(parts[0]))
        return join({format_lone_real(parts[1], false, false), "j"});
      return join({"(", format_lone_real(parts[0], false, false),
                   format_lone_real(parts[1], true, false), "j)"});
    } else if constexpr (std::is_same_v<T, bool>) {
      return read_element(parts, 0) ? "True" : "False";
    } else {
      return std::to_string(parts[0]);
    }
  });
}

}  // namespace xp::detail
