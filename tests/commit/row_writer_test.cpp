#include "support/support.hpp"

namespace millrace::test {
namespace {

std::string encode_rows(char separator, const std::function<void(RowWriter&)>& write) {
  std::string text;
  RowWriter writer(separator, [&](std::string_view rows, bool ends_row) {
    EXPECT_EQ(rows.ends_with('\n'), ends_row);
    text += rows;
    return std::size_t{50};
  });
  write(writer);
  writer.flush();
  return text;
}

TEST(RowWriter, QuotesOnlyTheFieldsThatNeedIt) {
  for_each_seed(100, [](Random& random) {
    const char separator = random.one_in(2) ? ',' : '\t';
    const std::string alphabet = std::string(random.scale(200), 'x') + "\t\n\r,\"\0\f\xFF"s;
    std::string expected;
    const std::string text = encode_rows(separator, [&](RowWriter& writer) {
      for (int row = 0; row < 20; ++row) {
        Strings fields(random.below(4));
        for (std::string& field : fields) field = random.bytes(random.scale(80) - 1, alphabet);
        writer(fields);
        const bool is_empty_csv_row = separator == ',' && fields == Strings{""};
        expected += is_empty_csv_row ? "\"\"\n" : model::row(fields, separator);
      }
    });
    EXPECT_TRUE(same_text(text, expected));
  });
}

TEST(RowWriter, WritesAllDigitsOfNumbers) {
  const std::string text = encode_rows('\t', [](RowWriter& writer) {
    writer(INT64_MIN, UINT64_MAX, std::int8_t{-5}, 'c', true);
    writer(0.1, 0.1F, -2.2250738585072014e-308);
  });
  EXPECT_EQ(text,
            "-9223372036854775808\t18446744073709551615\t-5\tc\t1\n"
            "0.1\t0.1\t-2.2250738585072014e-308\n");
}

TEST(RowWriter, ConcatenatesFieldItemsAndWritesLinesUnchanged) {
  const std::string text = encode_rows(',', [](RowWriter& writer) {
    writer.field("a,b", "-->", 4);
    writer.field("");
    writer.close_row();
    writer.close_row();
    writer.line("\"x\",y,");
    writer.line("");
  });
  EXPECT_EQ(text, "\"a,b-->4\",\n\"x\",y,\n\n");
}

TEST(RowWriter, WritesTheSelectedRowsOfABatch) {
  const std::array<bool, 3> flags{true, true, false};
  const std::array<float, 3> floats{0.1F, 1, 2};
  const std::array<std::int8_t, 3> integers{-5, 0, 0};
  const std::uint64_t validity = 0b011;
  const std::array<std::string_view, 3> strings{"a,b", "skipped", "1e5"};
  const std::array columns{Column(DataType::boolean, flags.data(), 3),
                           Column(DataType::float32, floats.data(), 3),
                           Column(DataType::int8, integers.data(), 3, &validity),
                           Column(DataType::string, strings.data(), 3)};
  const std::array<std::uint16_t, 2> selection{0, 2};
  const std::string text = encode_rows(',', [&](RowWriter& writer) {
    writer.write_batch({.columns = columns, .row_count = 3, .selection = selection});
  });
  EXPECT_EQ(text, "TRUE,0.1,-5,\"a,b\"\nFALSE,2,,1e5\n");
}

}  // namespace
}  // namespace millrace::test
