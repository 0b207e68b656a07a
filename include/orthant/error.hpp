#pragma once

#include <stdexcept>

/// Marks what the shared library exports.
#define ORTHANT_API __attribute__((visibility("default")))

namespace orthant {

/// A failure that every rank of the communicator throws, with the same message.
///
/// Messages and notes name an option by its field, between backquotes, as in "give `sources` 3 or
/// less". A front end turns that into its own spelling with `respell`, from option_table.hpp.
class ORTHANT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad options or data. The message gives the place, the cause and the remedy.
class ORTHANT_API InputError : public Error {
 public:
  using Error::Error;
};

/// `Options::should_stop` or the time limit ended the work.
class ORTHANT_API Stopped : public Error {
 public:
  using Error::Error;
};

}  // namespace orthant
