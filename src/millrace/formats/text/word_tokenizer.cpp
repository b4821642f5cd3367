#include "millrace/formats/text/word_tokenizer.hpp"

#include <unicode/brkiter.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <array>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

constexpr bool is_ascii(char byte) { return static_cast<signed char>(byte) >= 0; }
constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_upper(char byte) { return byte >= 'A' && byte <= 'Z'; }
constexpr bool is_letter(char byte) { return is_upper(byte) || (byte >= 'a' && byte <= 'z'); }
constexpr bool is_word_byte(char byte) { return is_letter(byte) || is_digit(byte) || byte == '_'; }

/// Whether `punctuation` is part of a word, as in `don't`, `e.g` and `1,000`.
constexpr bool is_word_joiner(char before, char punctuation, char after) {
  const bool joins_either = punctuation == '.' || punctuation == '\'';
  if (is_letter(before) && is_letter(after)) return joins_either;
  return is_digit(before) && is_digit(after) &&
         (joins_either || punctuation == ',' || punctuation == ';');
}

/// The size in bytes of the ignored character that `text` starts with; 0 if there is none.
std::size_t get_ignored_prefix_size(std::string_view text) {
  // The soft hyphen, the two word joiners and the characters with the property Bidi_Control.
  static constexpr auto ignored_characters = std::to_array<std::string_view>(
      {"\xC2\xAD", "\xE2\x81\xA0", "\xEF\xBB\xBF", "\xD8\x9C", "\xE2\x80\x8E", "\xE2\x80\x8F",
       "\xE2\x80\xAA", "\xE2\x80\xAB", "\xE2\x80\xAC", "\xE2\x80\xAD", "\xE2\x80\xAE",
       "\xE2\x81\xA6", "\xE2\x81\xA7", "\xE2\x81\xA8", "\xE2\x81\xA9"});
  const char lead = text.front();
  if (lead != '\xC2' && lead != '\xD8' && lead != '\xE2' && lead != '\xEF') return 0;
  for (const std::string_view character : ignored_characters)
    if (text.starts_with(character)) return character.size();
  return 0;
}

void check_icu(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw Error(std::string("ICU failed: ") + u_errorName(status));
}

bool is_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<std::int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

}  // namespace

struct WordCutter::Icu {
  Icu() {
    UErrorCode status = U_ZERO_ERROR;
    breaks.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
    text.adoptInstead(utext_openUTF8(nullptr, "", 0, &status));
    check_icu(status);
  }

  icu::LocalUTextPointer text;
  std::unique_ptr<icu::BreakIterator> breaks;
};

WordCutter::WordCutter(WordRules rules) : rules_(rules) {}
WordCutter::~WordCutter() = default;

bool WordCutter::tokenize_general(std::string_view token) {
  const bool is_all_ascii = std::ranges::all_of(token, is_ascii);
  if (!is_all_ascii && rules_ != WordRules() && !is_utf8(token)) return false;
  words_.clear();
  folded_words_.clear();
  if (!rules_.uses_unicode_breaks) {
    words_.push_back(token);
  } else if (!is_all_ascii) {
    tokenize_with_icu(normalize_to_nfc(remove_ignored_characters(token)));
  } else if (!try_tokenize_ascii(token)) {
    tokenize_with_icu(token);
  }
  if (!rules_.folds_case) return true;
  for (std::string_view& word : words_) word = fold_case(word);
  return true;
}

/// Returns false where versions of ICU differ: for `@`, a colon before a letter, and bare
/// underscores.
bool WordCutter::try_tokenize_ascii(std::string_view token) {
  const auto get_byte = [&](std::size_t i) { return i < token.size() ? token[i] : ' '; };
  for (std::size_t begin = 0, end = 0; begin < token.size(); begin = ++end) {
    while (is_word_byte(get_byte(end)) ||
           (end > begin && is_word_joiner(token[end - 1], get_byte(end), get_byte(end + 1))))
      ++end;
    if (get_byte(end) == '@' || (get_byte(end) == ':' && is_letter(get_byte(end + 1))))
      return false;
    if (end == begin) continue;
    words_.push_back(token.substr(begin, end - begin));
    if (words_.back().find_first_not_of('_') == std::string_view::npos) return false;
  }
  return true;
}

void WordCutter::tokenize_with_icu(std::string_view token) {
  if (!icu_) icu_ = std::make_unique<Icu>();
  UErrorCode status = U_ZERO_ERROR;
  utext_openUTF8(icu_->text.getAlias(), token.data(), static_cast<std::int64_t>(token.size()),
                 &status);
  icu::BreakIterator& breaks = *icu_->breaks;
  breaks.setText(icu_->text.getAlias(), status);
  check_icu(status);
  words_.clear();
  for (std::int32_t begin = breaks.first(), end = breaks.next(); end != icu::BreakIterator::DONE;
       begin = std::exchange(end, breaks.next())) {
    if (breaks.getRuleStatus() >= UBRK_WORD_NONE_LIMIT)
      words_.emplace_back(token.data() + begin, token.data() + end);
  }
}

std::string_view WordCutter::fold_case(std::string_view word) {
  if (std::ranges::all_of(word, is_ascii)) {
    char* const output = folded_words_.allocate(word.size());
    std::ranges::transform(word, output, [](char byte) {
      return static_cast<char>(is_upper(byte) ? byte | 0x20 : byte);
    });
    return {output, word.size()};
  }
  folded_word_.clear();
  icu::StringByteSink<std::string> sink(&folded_word_);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8Fold(U_FOLD_CASE_DEFAULT, {word.data(), static_cast<std::int32_t>(word.size())},
                         sink, nullptr, status);
  check_icu(status);
  const std::string_view result = folded_words_.copy(folded_word_);
  // Case folding can decompose a character, as it does U+01F0.
  return rules_.uses_unicode_breaks ? normalize_to_nfc(result) : result;
}

std::string_view WordCutter::remove_ignored_characters(std::string_view text) {
  folded_word_.clear();
  std::size_t kept_begin = 0;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const std::size_t size = get_ignored_prefix_size(text.substr(offset));
    if (size == 0) continue;
    folded_word_ += text.substr(kept_begin, offset - kept_begin);
    kept_begin = offset + size;
  }
  if (kept_begin == 0) return text;
  folded_word_ += text.substr(kept_begin);
  return folded_word_.empty() ? text.substr(0, 0) : folded_words_.copy(folded_word_);
}

std::string_view WordCutter::normalize_to_nfc(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* const normalizer = icu::Normalizer2::getNFCInstance(status);
  check_icu(status);
  const icu::StringPiece input(text.data(), static_cast<std::int32_t>(text.size()));
  if (normalizer->isNormalizedUTF8(input, status) != 0) return text;
  folded_word_.clear();
  icu::StringByteSink<std::string> sink(&folded_word_);
  normalizer->normalizeUTF8(0, input, sink, nullptr, status);
  check_icu(status);
  return folded_words_.copy(folded_word_);
}

}  // namespace millrace
