// Seeded generators of test data.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace millrace::test {

/// The results depend only on the seed, so they are identical on all ranks and machines.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  std::size_t below(std::size_t limit) { return bits() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  /// Returns a log-uniform value from 1 to `limit`.
  std::size_t scale(std::size_t limit);
  std::string pick(const Strings& choices) { return choices[below(choices.size())]; }
  std::string bytes(std::size_t size, std::string_view alphabet);

  /// Short and long words, some of which share long prefixes or hold NUL and invalid UTF-8.
  Strings vocabulary(std::size_t size);
  /// Returns lines of words with a skewed distribution, with every separator and line terminator.
  std::string text(const Strings& vocabulary, std::size_t lines);
  /// A few files of such text, of which some are empty.
  Files corpus(std::size_t max_lines = 60);

  /// Returns options that make splits, reads, tables, blocks, merges and rounds tiny, so that most
  /// runs spill.
  Strings generate_tiny_size_options();

 private:
  std::uint64_t state_;
};

/// Calls `check` with the seeds from 1 to `count`; a failure names its seed. The environment
/// variable MILLRACE_TEST_SEEDS replaces `count`, for a longer search.
void for_each_seed(std::uint64_t count, const std::function<void(Random&)>& check);

}  // namespace millrace::test
