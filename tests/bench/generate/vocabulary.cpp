#include "generate/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "generate/distinct.hpp"

namespace bench {
namespace {

struct TokenStyle {
  std::string_view prefix;
  char separator;
  std::string_view suffix;
};

constexpr std::array<TokenStyle, 8> token_styles{{
    {"https://www.example.org/", '/', ".html"},
    {"https://static.example.com/assets/images/", '/', ".jpg"},
    {"https://api.example.net/v2/accounts/", '/', "?format=json&lang=en"},
    {"/usr/share/doc/", '/', ".gz"},
    {"/scratch/projects/climate/simulations/output/", '/', ".h5"},
    {"org.example.platform.", '.', "Factory"},
    {"_ZN7example6detail", '_', "Ev"},
    {"test_", '_', ""},
}};

// A directory, package or namespace: what its tokens have in common.
struct Stem {
  std::string prefix;
  std::string_view suffix;
};

Stem make_random_stem(Random& random, const Vocabulary& segments) {
  const TokenStyle& style = random.pick(token_styles);
  Stem stem{.prefix = std::string(style.prefix), .suffix = style.suffix};
  for (auto depth = random.between(1, 7); depth > 0; --depth) {
    stem.prefix += random.pick(segments);
    stem.prefix += style.separator;
  }
  return stem;
}

}  // namespace

std::string make_random_word(Random& random, std::size_t length) {
  constexpr std::string_view letters =
      "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrr"
      "ddddllllcccuuummwwffggyyppbvkjxqz";
  std::string word(length, ' ');
  for (char& letter : word) letter = random.pick(letters);
  return word;
}

Vocabulary make_words(Random& random, std::size_t count) {
  return make_distinct(count, [&](std::size_t rank) {
    const std::uint64_t rarity = std::bit_width(rank);
    const std::uint64_t shortest = 2 + rarity / 7;
    const std::uint64_t longest = std::clamp<std::uint64_t>(rarity, 4, 14);
    return make_random_word(random, random.between(shortest, longest));
  });
}

Vocabulary make_long_tokens(Random& random, std::size_t count) {
  const Vocabulary segments = make_distinct(
      200, [&](std::size_t) { return make_random_word(random, random.between(3, 12)); });
  std::vector<Stem> stems(2'000);
  for (Stem& stem : stems) stem = make_random_stem(random, segments);

  // A few stems hold most of the tokens, which then differ only in a word or a serial number.
  const Zipf stem_ranks(stems.size());
  return make_distinct(count, [&](std::size_t) {
    for (;;) {
      const Stem& stem = stems[stem_ranks.draw(random)];
      std::string token = stem.prefix;
      token += random.one_in(2) ? std::to_string(random.below(1'000'000))
                                : make_random_word(random, random.between(3, 14));
      token += stem.suffix;
      if (token.size() >= 20 && token.size() <= 120) return token;
    }
  });
}

}  // namespace bench
