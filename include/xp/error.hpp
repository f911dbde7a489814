#pragma once

// The exceptions that xp throws. Where a View's type reveals a wrong rank, dtype or memory space, a
// function that takes the View as such fails a static_assert instead.
//
// The comments on the functions leave out what any call may throw: a StateError while Kokkos is not
// initialised, a TypeError for operands that no one instance reaches, and a MemoryError.

#include <stdexcept>

namespace xp {

/// The base of everything that xp throws. A message names the call, the argument and the values.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown for ranks or extents that do not agree, or an axis that does not exist.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// Thrown for an axis that does not exist.
class AxisError : public ShapeError {
 public:
  using ShapeError::ShapeError;
};

/// Thrown for an index outside its axis, or subscripts that do not fit the array.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// Thrown for a dtype or memory space that the call does not take.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// Thrown for a value that the call cannot use, a destination that it cannot write, or a size
/// beyond memory.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// Thrown for a number that does not fit its dtype.
class OverflowError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// Thrown for memory that cannot be allocated.
class MemoryError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// Thrown for a call at the wrong time, such as before Kokkos::initialize.
class StateError : public Error {
 public:
  using Error::Error;
};

}  // namespace xp
