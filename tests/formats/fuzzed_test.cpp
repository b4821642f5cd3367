// The fuzzer's checks, on inputs that it has found and on random ones.
#include "fuzz/checks.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

TEST(Fuzzed, PassesWithPastFindings) {
  const Files findings{
      {"ISA-L's count of unread bytes after an error",
       "\037\213\010\000\000\000\000\000\000\037\213f/\233\301\232\241\214\201\021\213!H2\000\000C\0372\037\213$\000%\000"s},
  };
  for (const auto& [cause, bytes] : findings) EXPECT_NO_THROW(fuzz::check_all(bytes)) << cause;
}

TEST(Fuzzed, PassesWithRandomTables) {
  for_each_seed(300, [](Random& random) {
    const std::string text = "k,v\n" + random.bytes(random.scale(200), "aaaaaa,,,\"\"\n\r ");
    EXPECT_NO_THROW(fuzz::check_all(text)) << testing::PrintToString(text);
  });
}

std::string generate_json(Random& random, std::size_t depth) {
  static const std::vector<std::string> scalars{
      "0",    "-7",   "1.50", "2e-3",  "9007199254740993", "18446744073709551616",
      "true", "null", "NaN",  R"("")", R"("a\"\\\u00e9")", std::string(40, '9')};
  static const std::vector<std::string> names{R"("a")", R"("\u0061")", R"("b")",
                                              R"("a name of more than 16 bytes")"};
  if (depth > 2 || (depth != 0 && random.below(3) != 0))
    return scalars[random.below(scalars.size())];
  const bool is_object = depth == 0 || random.below(2) == 0;
  std::string text = is_object ? "{" : "[";
  for (std::size_t count = random.below(4); count != 0; --count) {
    if (is_object) text += names[random.below(names.size())] + ": ";
    text += generate_json(random, depth + 1) + (count > 1 ? "," : "");
  }
  return text + (is_object ? '}' : ']');
}

TEST(Fuzzed, PassesWithRandomJsonLines) {
  for_each_seed(1000, [](Random& random) {
    std::string text;
    for (std::size_t count = 1 + random.below(8); count != 0; --count)
      text += generate_json(random, 0) + '\n';
    for (std::size_t count = random.below(4); count != 0; --count)
      text[random.below(text.size())] = random.bytes(1, "{}[]:,\"\\\n\r\t 01-.e\x1A\xC3").front();
    EXPECT_NO_THROW(fuzz::check_json_lines(text)) << testing::PrintToString(text);
  });
}

/// Replaces each `$` of a random template with a random expression.
std::string generate_expression(Random& random, std::size_t depth) {
  static const std::vector<std::string> leaves{"a",
                                               "b",
                                               "c",
                                               "d",
                                               "e",
                                               "f",
                                               "g",
                                               "h",
                                               "0",
                                               "-1",
                                               "1.50",
                                               "1e308",
                                               "NULL",
                                               "''",
                                               "'%a_'",
                                               "'2027-01-31'",
                                               "9223372036854775807",
                                               "99999999999999999999999999999999999999"};
  static const std::vector<std::string> templates{"($ + $)",
                                                  "($ - $)",
                                                  "$ * $",
                                                  "$ / $",
                                                  "$ // $",
                                                  "$ % $",
                                                  "-$",
                                                  "$ || $",
                                                  "($ < $)",
                                                  "$ = $",
                                                  "$ IN ($, $)",
                                                  "$ BETWEEN $ AND $",
                                                  "$ OR NOT $",
                                                  "($ IS NULL)",
                                                  "$ LIKE $",
                                                  "abs($)",
                                                  "round($, $)",
                                                  "floor($)",
                                                  "ln($)",
                                                  "coalesce($, $)",
                                                  "CASE WHEN $ THEN $ ELSE $ END",
                                                  "upper($)",
                                                  "trim($, $)",
                                                  "substr($, $, $)",
                                                  "split_part($, $, $)",
                                                  "regexp_extract($, $)",
                                                  "date_trunc('year', $)",
                                                  "$ - INTERVAL 5 month",
                                                  "$::DATE",
                                                  "$::DECIMAL(5, 2)",
                                                  "$::FLOAT",
                                                  "TRY_CAST($ AS INT)",
                                                  "$::VARCHAR",
                                                  "$:2-",
                                                  "($",
                                                  "$ '"};
  const auto& choices = depth == 0 ? leaves : templates;
  std::string text;
  for (const char byte : choices[random.below(choices.size())])
    text += byte == '$' ? generate_expression(random, random.below(depth)) : std::string(1, byte);
  return text;
}

TEST(Fuzzed, PassesWithRandomExpressions) {
  for_each_seed(3000, [](Random& random) {
    const std::string text = generate_expression(random, 3);
    EXPECT_NO_THROW(fuzz::check_expression(text)) << text;
  });
}

}  // namespace
}  // namespace millrace::test
