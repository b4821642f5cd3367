#include "support/support.hpp"

namespace millrace::test {
namespace {

constexpr WordRules folded{.folds_case = true};
constexpr WordRules unicode{.uses_unicode_breaks = true};

Strings tokenize(std::string_view token, WordCutter& tokenizer) {
  Strings words;
  if (!tokenizer.cut(token, [&](std::string_view word) { words.emplace_back(word); }))
    return {"rejected"};
  return words;
}

Strings tokenize(std::string_view token, WordRules rules) {
  WordCutter tokenizer(rules);
  return tokenize(token, tokenizer);
}

TEST(WordCutter, FoldsCaseAndNothingElse) {
  EXPECT_EQ(tokenize("@AZ[`az{", folded), Strings{"@az[`az{"});
  EXPECT_EQ(tokenize("LONGER-THAN-SIXTEEN@[", folded), Strings{"longer-than-sixteen@["});
  EXPECT_EQ(tokenize("Straße,ΟΔΟΣ", folded), Strings{"strasse,οδοσ"});
}

TEST(WordCutter, DropsPunctuationAndSegmentsChinese) {
  EXPECT_EQ(tokenize("\"Don't--1,000.5!", unicode), (Strings{"Don't", "1,000.5"}));
  EXPECT_EQ(tokenize("«中文，分词»", unicode), (Strings{"中文", "分词"}));
  EXPECT_EQ(tokenize("?", unicode), Strings{});
}

TEST(WordCutter, RejectsInvalidUtf8OnlyWithNonDefaultRules) {
  EXPECT_EQ(tokenize("caf\xE9", unicode), Strings{"rejected"});
  EXPECT_EQ(tokenize("caf\xE9", folded), Strings{"rejected"});
  EXPECT_EQ(tokenize("caf\xE9", WordRules()), Strings{"caf\xE9"});
}

TEST(WordCutter, TokenizesAsciiLikeIcu) {
  WordCutter tokenizer({.folds_case = true, .uses_unicode_breaks = true});
  std::string alphabet;
  for (int byte = 0; byte < 128; ++byte) alphabet += static_cast<char>(byte);
  for (int i = 0; i < 20; ++i) alphabet += "aaZZ11.',;:_";
  Random random(1);
  for (int i = 0; i < 30'000 && !HasFailure(); ++i) {
    const std::string token = random.bytes(random.scale(24), alphabet);
    // The ellipsis is no part of any word, but sends the token to ICU.
    EXPECT_EQ(tokenize(token, tokenizer), tokenize(token + "…", tokenizer)) << token;
  }
}

}  // namespace
}  // namespace millrace::test
