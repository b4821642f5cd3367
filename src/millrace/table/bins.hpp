// Assigns numbers to bins of equal width.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "millrace/util/number.hpp"

namespace millrace::table {

/// Bin 0 starts at 0. The edges are decimal multiples of the width, so 0.3 is in the bin that
/// starts at 3 * 0.1.
class Bins {
 public:
  /// Returns nullopt unless `text` is a positive number of at most 15 digits.
  static std::optional<Bins> parse_width(std::string_view text);

  /// Returns nullopt if a double cannot distinguish the bin of `number` from the next one.
  std::optional<std::int64_t> find_bin(const Number& number) const;
  Number get_lower_edge(std::int64_t bin) const;

 private:
  Bins(std::int64_t units, double scale) : units_(units), scale_(scale) {}

  /// The width is `units_ / scale_`, and `scale_` is a power of ten.
  std::int64_t units_;
  double scale_;
};

}  // namespace millrace::table
