// Parses `text` cells as numbers in a way that can be undone, if a later cell is not a number.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::parquet_writer {

struct TextNumbers {
  /// Of type `number`.
  Column numbers;
  /// Of type `binary`: each literal that format_numbers() does not reproduce, such as `1.50`. The
  /// other cells are null, but are not empty views.
  Column literals;
};

/// Returns nullopt unless each of `cells` is empty, or is a number by parse_lossless_number(). The
/// validity of the result's `numbers` is that of `cells`.
std::optional<TextNumbers> parse_text_numbers(const Column& cells, DecimalSeparator separator,
                                              Arena& arena);

/// Returns the text of each cell of the float or `number` column `cells`. An integer has the same
/// text whether or not it was converted to a float.
std::span<std::string_view> format_numbers(const Column& cells, Arena& arena);

}  // namespace millrace::parquet_writer
