// The exceptions that end a job with a message and an exit status, and the limits on records.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace millrace {

/// Fails the job with the nonzero exit `status`. The message is shown to the user verbatim.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int status = 1)
      : std::runtime_error(message), status_(status) {}
  /// Constructing a std::string at the throw site would prevent inlining of a hot function.
  explicit Error(const char* message) : std::runtime_error(message) {}

  int status() const { return status_; }

 private:
  int status_ = 1;
};

/// Fails the job with exit status 2, which indicates an invalid command line.
class UsageError : public Error {
 public:
  explicit UsageError(const std::string& message) : Error(message, 2) {}
};

/// Throws "cannot ACTION PATH: REASON", taking the reason from errno.
[[noreturn]] void throw_errno(std::string_view action, std::string_view path);

/// The maximum size of a line, key or value, so that offsets within a block fit in 32 bits.
inline constexpr std::size_t max_record_size = std::size_t{1} << 30;

/// The maximum number of part files in an output directory.
inline constexpr std::size_t max_parts = 100'000;

/// Throws if `size` exceeds max_record_size. `description` is the subject of the message.
inline void check_record_size(std::size_t size, std::string_view description) {
  if (size > max_record_size) [[unlikely]]
    throw Error(std::string(description) + " is longer than the limit of 1 GiB");
}

}  // namespace millrace
