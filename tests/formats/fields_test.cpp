#include "millrace/formats/csv/fields.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

constexpr Dialect csv{',', true};

Strings parse_fields(std::string_view line, Dialect dialect) {
  std::vector<std::string_view> fields;
  Arena scratch;
  if (!split_fields(line, dialect, fields, scratch)) return {"rejected"};
  return {fields.begin(), fields.end()};
}

TEST(Fields, MayBeEmptyOrContainSpaces) {
  EXPECT_EQ(parse_fields("\t a \t\tb\t", {'\t', false}), (Strings{"", " a ", "", "b", ""}));
}

TEST(Fields, AreSeparatedByRunsOfAnyWhitespace) {
  EXPECT_EQ(parse_fields("\u00A0 1\u00A0 \u00A0磨坊\u3000\tà \u3000", {Dialect::whitespace, false}),
            (Strings{"1", "磨坊", "à"}));
}

TEST(Fields, LoseTheirQuotesOnlyInAQuotedDialect) {
  EXPECT_EQ(parse_fields(R"("a,b", "c""d" ,"",5" pipe)", csv),
            (Strings{"a,b", "c\"d", "", "5\" pipe"}));
  EXPECT_EQ(parse_fields(R"("a b"  c)", {Dialect::whitespace, true}), (Strings{"a b", "c"}));
  EXPECT_EQ(parse_fields(R"("a,b")", {',', false}), (Strings{"\"a", "b\""}));
}

TEST(Fields, AreRejectedWithStrayQuotes) {
  for (const auto* line : {R"(a,"b)", R"("a"b,c)", R"("a"")", R"(")"})
    EXPECT_EQ(parse_fields(line, csv), Strings{"rejected"}) << line;
}

TEST(Fields, AreReadBackFromCsv) {
  for_each_seed(300, [](Random& random) {
    Strings fields(random.scale(5));
    for (std::string& field : fields) field = random.bytes(random.scale(40) - 1, "aaa ,\"\t\0"sv);
    std::string line = model::row(fields, ',');
    line.pop_back();
    EXPECT_EQ(parse_fields(line, csv), fields);
  });
}

TEST(Separators, HaveNames) {
  const std::map<std::string, char> names{{"tab", '\t'},      {"comma", ','},
                                          {"semicolon", ';'}, {"bar", '|'},
                                          {"colon", ':'},     {"blank", Dialect::whitespace}};
  for (const auto& [name, separator] : names) {
    EXPECT_EQ(parse_separator(name), separator);
    EXPECT_EQ(get_separator_name(separator), name);
  }
  EXPECT_EQ(parse_separator("#"), '#');
  for (const auto* name : {"", "ab", "\n", "\""}) EXPECT_FALSE(parse_separator(name)) << name;
}

TEST(Whitespace, IsTrimmedWithoutSplittingACharacter) {
  EXPECT_EQ(trim_whitespace(" \t\u00A0a b\u3000\f"), "a b");
  EXPECT_EQ(trim_whitespace("\u00A0 "), "");
  // These end in the last bytes of a no-break and of an ideographic space.
  EXPECT_EQ(trim_whitespace("à"), "à");
  EXPECT_EQ(trim_whitespace("\u4000"), "\u4000");
}

TEST(Numbers, MustFitAndFillTheirText) {
  EXPECT_EQ(parse_number<std::uint64_t>("350000000000042"), 350'000'000'000'042U);
  EXPECT_EQ(parse_number<double>("-1.5e3"), -1500);
  for (const auto* text : {"", "1x", " 1", "-1", "350000000000042"})
    EXPECT_FALSE(parse_number<std::uint32_t>(text)) << text;
}

}  // namespace
}  // namespace millrace::test
