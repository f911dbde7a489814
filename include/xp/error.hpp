#pragma once

#include <stdexcept>

namespace xp {

/// The base of everything that xp throws. A message names the call, the argument and the values.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Ranks or extents that do not agree, or an axis that does not exist.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// An axis that does not exist.
class AxisError : public ShapeError {
 public:
  using ShapeError::ShapeError;
};

/// An index outside its axis.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// A dtype or memory space that the call does not take.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// A value that the call cannot use, a destination that it cannot write, or a size beyond memory.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// A number that does not fit its dtype.
class OverflowError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// Memory that cannot be allocated.
class MemoryError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// A call at the wrong time, such as before Kokkos::initialize.
class StateError : public Error {
 public:
  using Error::Error;
};

}  // namespace xp
