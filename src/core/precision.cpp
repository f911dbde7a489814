// This file holds the default precision. The program has one setting, which a PrecisionScope
// overrides for its own thread alone.

#include "xp/precision.hpp"

#include <atomic>

#include "core/message.hpp"

namespace xp {
namespace {

std::atomic<int> program_bits = 64;
thread_local int scope_bits = 0;  // It is 0 outside every scope.

int checked(const char* call, int bits) {
  if (bits != 32 && bits != 64)
    detail::fail<ValueError>(call, "bits = ", bits, ", but must be 32 or 64");
  return bits;
}

}  // namespace

int default_precision() { return scope_bits != 0 ? scope_bits : program_bits.load(); }
DType default_float() { return default_precision() == 32 ? float32 : float64; }
DType default_int() { return default_precision() == 32 ? int32 : int64; }

void set_default_precision(int bits) { program_bits = checked("xp::set_default_precision", bits); }

PrecisionScope::PrecisionScope(int bits) : outer_bits_(scope_bits) {
  scope_bits = checked("xp::PrecisionScope", bits);
}

PrecisionScope::~PrecisionScope() { scope_bits = outer_bits_; }

DType detail::default_of_kind(DType kind) {
  if (is_integer(kind)) return default_int();
  if (is_float(kind)) return default_float();
  if (is_complex(kind)) return default_precision() == 32 ? complex64 : complex128;
  return kind;
}

}  // namespace xp
