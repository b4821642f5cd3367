// Lists of distinct tokens, the most frequent first.
#pragma once

#include <string>
#include <vector>

#include "generate/random.hpp"

namespace bench {

using Vocabulary = std::vector<std::string>;

// Lower-case letters, about as frequent as in English.
std::string make_random_word(Random& random, std::size_t length);

// Words of 2 to 14 letters. As in a real language, the frequent ones are the shorter.
Vocabulary make_words(Random& random, std::size_t count);

// URLs, paths and identifiers of 20 to 120 bytes. Many share a long prefix and a suffix, so that
// neither end of a token distinguishes it from the others.
Vocabulary make_long_tokens(Random& random, std::size_t count);

}  // namespace bench
