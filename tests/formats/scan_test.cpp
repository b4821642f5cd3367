#include <hwy/targets.h>

#include "support/support.hpp"

namespace millrace::test {
namespace {

/// Calls `check` with random blocks, on each instruction set that this CPU has. Delimiters range
/// from dense to sparse, since each density has a separate code path.
void for_each_block(const std::function<void(TextBlock&, const std::vector<model::Line>&)>& check) {
  const auto targets = hwy::SupportedAndGeneratedTargets();
  EXPECT_FALSE(targets.empty());
  for (const auto target : targets) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    TextBlock block;
    for_each_seed(150, [&](Random& random) {
      const std::string alphabet =
          std::string(random.scale(400) - 1, 'x') + "\n\r \t\f,\0\v\x8A\xA0\xFF"s;
      const std::string text =
          random.bytes(random.below(400), alphabet) + random.pick({"\n", "\r"});
      Buffer padded;
      // Bytes beyond the end must be ignored.
      padded.append(text + random.bytes(padding, "\n\r ,x"));
      block.assign(padded.view().substr(0, text.size()), 1000);
      const auto lines = model::lines(text);
      ASSERT_EQ(block.line_count(), lines.size());
      check(block, lines);
    });
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Scan, FindsLines) {
  for_each_block([](TextBlock& block, const std::vector<model::Line>& lines) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      EXPECT_EQ(block.line(i), lines[i].text);
      EXPECT_EQ(block.line_offset(i), 1000 + lines[i].offset);
    }
  });
}

TEST(Scan, FindsWords) {
  for_each_block([](TextBlock& block, const std::vector<model::Line>& lines) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      Strings words;
      for (const std::string_view word : block.words(i)) words.emplace_back(word);
      EXPECT_EQ(words, model::words(lines[i].text));
    }
  });
}

TEST(Scan, FindsFields) {
  for_each_block([](TextBlock& block, const std::vector<model::Line>& lines) {
    for (const char separator : {',', '\t', '\xFF'}) {
      block.scan_fields(separator);
      for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string line = lines[i].text + separator;
        std::vector<std::size_t> ends;
        for (std::size_t offset = 0; offset < line.size(); ++offset)
          if (line[offset] == separator) ends.push_back(lines[i].offset + offset);
        EXPECT_TRUE(std::ranges::equal(block.field_ends(i), ends)) << "line " << i;
      }
    }
  });
}

}  // namespace
}  // namespace millrace::test
