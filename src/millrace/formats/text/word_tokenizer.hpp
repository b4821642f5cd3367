// Splits text into words, with optional case folding and Unicode word boundaries.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/util/memory.hpp"

namespace millrace {

struct WordRules {
  /// Unicode's full case folding: `Straße` and `STRASSE` both give `strasse`.
  bool folds_case = false;
  /// Unicode word boundaries: punctuation is removed, and Chinese and Thai are split by dictionary.
  /// Words are in NFC, without soft hyphens, word joiners and direction marks.
  bool uses_unicode_breaks = false;

  bool operator==(const WordRules&) const = default;
};

/// Applies WordRules to tokens, which are the elements of Line::words() or, with Unicode word
/// boundaries, any text. It handles ASCII itself, and other text with ICU.
class WordCutter {
 public:
  explicit WordCutter(WordRules rules);
  WordCutter(const WordCutter&) = delete;
  WordCutter& operator=(const WordCutter&) = delete;
  ~WordCutter();

  static constexpr std::string_view not_utf8 =
      "the text is not UTF-8, which Unicode's rules for words and case need; convert it first";

  /// Calls visit(std::string_view) for each word in `token`. Returns false if that is not UTF-8.
  template <class Visit>
  [[nodiscard]] bool cut(std::string_view token, Visit&& visit) {
    std::span<const std::string_view> words(&token, 1);
    if (!try_tokenize_short(token)) [[unlikely]] {
      if (!tokenize_general(token)) return false;
      words = words_;
    }
    for (const std::string_view word : words) visit(word);
    return true;
  }

 private:
  /// The fast path, for one short ASCII word that at most one punctuation character follows.
  bool try_tokenize_short(std::string_view& token) {
    if (!is_short_loadable(token) || token.empty()) return false;
    const Bytes16 bytes = load_short(token);
    const unsigned token_mask = (1U << token.size()) - 1;
    std::size_t size = token.size();
    if (rules_.uses_unicode_breaks) {
      const unsigned non_alphanumeric_mask =
          token_mask & ~to_bit_mask((((bytes | 0x20) - 'a') < 26) | ((bytes - '0') < 10));
      const unsigned punctuation_mask = to_bit_mask((bytes - '!') < ('@' - '!')) & ~1U;
      if ((non_alphanumeric_mask & ~(punctuation_mask & 1U << (size - 1))) != 0) return false;
      size -= non_alphanumeric_mask != 0 ? 1 : 0;
    } else if ((to_bit_mask(bytes > 0x7F) & token_mask) != 0) {
      return false;
    }
    if (rules_.folds_case)
      store(short_word_.data(), bytes | (std::bit_cast<Bytes16>((bytes - 'A') < 26) & 0x20));
    token = {rules_.folds_case ? short_word_.data() : token.data(), size};
    return true;
  }

  /// The slow path, which fills `words_`.
  bool tokenize_general(std::string_view token);
  bool try_tokenize_ascii(std::string_view token);
  void tokenize_with_icu(std::string_view token);
  std::string_view fold_case(std::string_view word);
  /// The result is `text` itself, or is valid until the next cut().
  std::string_view remove_ignored_characters(std::string_view text);
  std::string_view normalize_to_nfc(std::string_view text);

  struct Icu;

  WordRules rules_;
  AlignedBuffer short_word_{sizeof(Bytes16)};
  std::vector<std::string_view> words_;
  /// Holds the text that is folded or normalized during one cut().
  Arena folded_words_;
  std::string folded_word_;
  /// Created on first use, which takes a few milliseconds.
  std::unique_ptr<Icu> icu_;
};

}  // namespace millrace
