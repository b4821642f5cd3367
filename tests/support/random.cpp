#include "support/random.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <format>

#include "support/ranks.hpp"

namespace millrace::test {

using namespace std::string_view_literals;

// SplitMix64.
std::uint64_t Random::bits() {
  std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31;
}

std::size_t Random::scale(std::size_t limit) {
  const std::size_t digits = below(static_cast<std::size_t>(std::bit_width(limit)));
  const std::size_t lower_bound = std::size_t{1} << digits;
  return std::min(limit, lower_bound + below(lower_bound));
}

std::string Random::bytes(std::size_t size, std::string_view alphabet) {
  std::string text(size, '\0');
  for (char& byte : text) byte = alphabet[below(alphabet.size())];
  return text;
}

Strings Random::vocabulary(std::size_t size) {
  const std::string stem = bytes(300, "xy/\0"sv);
  Strings words{"a", "well-worn", "水车"};
  while (words.size() < size) {
    // Keys are packed and sorted in units of 8 and 16 bytes, so prefixes end around those.
    std::string word = stem.substr(0, one_in(2) ? 0 : one_in(4) ? scale(300) : 5 + below(30));
    word += bytes(scale(6), one_in(3) ? "\0\x01\x7F\x80\xC3\xFF\","sv : "abc-");
    words.push_back(word);
  }
  return words;
}

std::string Random::text(const Strings& vocabulary, std::size_t lines) {
  std::string text;
  while (lines-- > 0) {
    if (one_in(8)) text += ' ';
    for (std::size_t words = below(7); words-- > 0;) {
      text += vocabulary[one_in(2) ? below(vocabulary.size()) : scale(vocabulary.size()) - 1];
      if (words > 0 || one_in(8)) text += pick({" ", " ", " ", "  ", "\t", "\f"});
    }
    if (lines > 0 || one_in(2)) text += pick({"\n", "\n", "\r\n", "\r"});
  }
  return text;
}

Files Random::corpus(std::size_t max_lines) {
  const Strings words = vocabulary(scale(300));
  Files files;
  for (std::size_t count = scale(6); count-- > 0;) {
    const std::string directory = one_in(3) ? "sub/" : "";
    files[std::format("{}{}.txt", directory, count)] =
        text(words, one_in(6) ? 0 : below(max_lines));
  }
  return files;
}

Strings Random::generate_tiny_size_options() {
  Strings options;
  const auto set = [&](std::string_view name, std::size_t bytes) {
    if (!one_in(6)) options = options + Strings{"-D", std::format("millrace.{}={}", name, bytes)};
  };
  set("split_bytes", scale(1000));
  set("read_bytes", scale(500));
  set("table_bytes", scale(1 << 16));
  set("run_bytes", scale(1 << 14));
  set("merge_bytes", scale(1 << 12));
  set("block_bytes", scale(1000));
  set("round_bytes", 8 + scale(2000));
  return options;
}

void for_each_seed(std::uint64_t count, const std::function<void(Random&)>& check) {
  if (const char* const seed_count = std::getenv("MILLRACE_TEST_SEEDS"))
    count = std::stoull(seed_count);
  for (std::uint64_t seed = 1; seed <= count; ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    Random random(seed);
    check(random);
    const Strings failures = all_gather_strings(testing::Test::HasFailure() ? "failed" : "");
    if (std::ranges::count(failures, "failed") != 0) return;
  }
}

}  // namespace millrace::test
