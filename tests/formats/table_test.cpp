// Layout inference and row parsing of delimited text.
#include "millrace/formats/registry.hpp"
#include "millrace/util/limits.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

TableOptions make_header_options(bool has_header) {
  TableOptions options;
  options.has_header = has_header;
  return options;
}

TableOptions make_separator_options(char separator) {
  TableOptions options;
  options.separator = separator;
  return options;
}

/// Returns the cells of each row as "[a][b] ", or the error message.
std::string read_cells(std::string_view text, const ColumnNames& columns,
                       const TableOptions& options = {}) {
  const ByteSource source = make_memory_source("t", text);
  std::string formatted_rows;
  try {
    const ScanOptions scan{.columns = columns, .table_options = options};
    const auto reader = get_default_input_format().open_reader({.name = "name"}, source, scan);
    reader->seek(0, source.size);
    for (RowBatch batch; batch.read_from(*reader);) {
      for (std::size_t row = 0; row < batch.size(); ++row, formatted_rows += ' ')
        for (std::size_t i = 0; i < columns.size(); ++i)
          formatted_rows += std::format("[{}]", batch.column(i)[row]);
    }
  } catch (const Error& error) {
    return error.what();
  }
  return formatted_rows;
}

TEST(Table, HasAHeaderIfAColumnIsNamed) {
  EXPECT_EQ(read_cells("k,v\na,b\n", {"v", "1"}), "[b][a] ");
  EXPECT_EQ(read_cells("k,v\na,b\n", {"2"}), "[v] [b] ");
  EXPECT_EQ(read_cells("k,v\na,b\n", {"2"}, make_header_options(true)), "[b] ");
  EXPECT_TRUE(
      contains(read_cells("k,v\na,b\n", {"v"}, make_header_options(false)), "has no header"));
}

TEST(Table, TreatsTextAboveNumbersAsAHeader) {
  const std::string text = "id,size\na,1.5\nb,2\n";
  EXPECT_EQ(read_cells(text, {"1"}), "[a] [b] ");
  EXPECT_EQ(read_cells(text, {"1"}, make_header_options(true)), "[a] [b] ");
  EXPECT_EQ(read_cells(text, {"1"}, make_header_options(false)), "[id] [a] [b] ");
}

TEST(Table, UsesTheFirstSeparatorThatSplitsEvenly) {
  EXPECT_EQ(read_cells("a|b;c,d\te\nf|g;h,i\tj\n", {"2"}), "[e] [j] ");
  EXPECT_EQ(read_cells("a|b;c,d\nf|g;h,i\tj\n", {"2"}), "[d] [i\tj] ");
  EXPECT_EQ(read_cells("a|b;c,d\nf|g;h\n", {"2"}), "[c,d] [h] ");
  EXPECT_EQ(read_cells("a|b;c\nf|g\n", {"2"}), "[b;c] [g] ");
}

TEST(Table, FallsBackOnTabAndThenOnWhitespace) {
  EXPECT_EQ(read_cells("a b\tc\nd e\tf\tg\n", {"1"}), "[a b] [d e] ");
  EXPECT_EQ(read_cells("a  b c\n d\u3000e\n", {"2"}), "[b] [e] ");
}

TEST(Table, KeepsQuotedWhitespaceInALog) {
  TableOptions options = make_separator_options(Dialect::whitespace);
  options.has_header = false;
  const std::string log = "a  \"GET / x\" 200\n\n\"\" \" \"\n b\t\"say \"\"hi\"\" \" 404 more\n";
  EXPECT_EQ(read_cells(log, {"2", "3"}, options), "[GET / x][200] [say \"hi\" ][404] ");
}

TEST(Table, ParsesWhitespaceSeparatedRowsEquallyOnBothPaths) {
  for_each_seed(300, [](Random& random) {
    std::string text = "\"a b\" c\n";
    const Strings fields{"x", "yy", "\"p q\"", "\" r \"", "\"\"", R"("s"" t")", "\"u\nv\""};
    for (std::size_t line = random.scale(40); line-- > 0; text += random.pick({"\n", " \r\n"})) {
      for (std::size_t field = 2 + random.below(3); field-- > 0;)
        text += random.pick({" ", " ", "   "}) + (random.one_in(200) ? "5\"" : random.pick(fields));
    }
    TableOptions options = make_separator_options(Dialect::whitespace);
    options.has_header = false;
    // Non-ASCII whitespace sends all rows of its block to the scalar parser.
    EXPECT_EQ(read_cells(text, {"2", "1"}, options),
              read_cells(text + "\u3000\n", {"2", "1"}, options));
  });
}

TEST(Table, UsesAnExplicitSeparator) {
  EXPECT_EQ(read_cells("a:b,c\nd:e,f\n", {"2"}, make_separator_options(':')), "[b,c] [e,f] ");
  EXPECT_EQ(read_cells("a b,c\nd  e,f\n", {"2"}, make_separator_options(Dialect::whitespace)),
            "[b,c] [e,f] ");
}

TEST(Table, RejectsAnAmbiguousSeparator) {
  EXPECT_TRUE(contains(read_cells("a;1,5\nb;2,5\n", {"1"}), "both commas and semicolons"));
  EXPECT_TRUE(contains(read_cells("a,b\nc,d\ne,f,g\n", {"1"}), "lines 1 and 3"));
}

TEST(Table, SplitsAtNonBreakingSpaces) {
  EXPECT_EQ(
      read_cells("id\u00A0 \u00A0name\n\n7\u00A0 \u00A0 \u00A0磨坊\n\u00A0\n12 \u00A0水车\u00A0\n",
                 {"name", "id"}),
      "[磨坊][7] [水车][12] ");
}

TEST(Table, ReadsASpreadsheetExport) {
  EXPECT_EQ(read_cells("\xEF\xBB\xBFMills,\r\n,\r\nId,\"Name\"\r\n1,\"a, \"\"b\"\"\"\r\n,\r\n",
                       {"id", "Name"}),
            "[1][a, \"b\"] ");
}

TEST(Table, KeepsLiteralQuotesInTabSeparatedText) {
  EXPECT_EQ(read_cells("a\t\"so\" it is\nb\t\"open\n", {"2"}), "[\"so\" it is] [\"open] ");
}

TEST(Table, FindsAHeaderBelowTitlesWithoutItsNames) {
  EXPECT_EQ(
      read_cells("Mills,,\nof 1900,,\nid,name,age\n1,a,2\n", {"2"}, make_header_options(true)),
      "[a] ");
  EXPECT_EQ(read_cells("sep=;\nid;name\n1;a\n", {"2"}, make_header_options(true)), "[a] ");
  EXPECT_EQ(read_cells(",name\nx,a\ny,b\n", {"2"}, make_header_options(true)), "[a] [b] ");
}

TEST(Table, DropsASpaceThatFollowsEverySeparator) {
  EXPECT_EQ(read_cells("k, v\na, b\nc, \" d\"\n", {"v"}), "[b] [ d] ");
  EXPECT_EQ(read_cells("k, v\na, b\nc,\"1,5\"\n", {"v"}), "[b] [1,5] ");
  EXPECT_EQ(read_cells("k, v\na, b\nc,d\n", {"v"}), "[ b] [d] ");
  EXPECT_EQ(read_cells("k,v\na, b\n", {"v"}), "[ b] ");
}

TEST(Table, KeepsLineBreaksWithinQuotes) {
  EXPECT_EQ(
      read_cells("\"k\nk\",v\r\n\"a\r\n\r\n\",\"b\"\"\n,\n\"\r\n5\" pipe,c\r\n", {"k\nk", "v"}),
      "[a\r\n\r\n][b\"\n,\n] [5\" pipe][c] ");
  EXPECT_EQ(read_cells("k\tv\na\t\"b\nc\"\n", {"v"}), "[b\nc] ");
}

TEST(Table, DetectsQuotingInTabSeparatedText) {
  EXPECT_EQ(read_cells("a\t\"\"\"so\"\"\"\nb\t\"c\"\n", {"2"}), "[\"so\"] [c] ");
  EXPECT_EQ(read_cells("\"a\"\t1\n\"b\"\tNA\n", {"1"}), "[a] [b] ");
  EXPECT_EQ(read_cells("\"The\t1\n\"a\"\t2\nend\"\t3\n", {"1"}), "[\"The] [\"a\"] [end\"] ");
  EXPECT_EQ(read_cells("\"The\t1\nend\"\t3\n", {"1"}), "[\"The] [end\"] ");
  EXPECT_EQ(read_cells("\"a\"\t1\nb\t2\n", {"1"}), "[\"a\"] [b] ");
}

TEST(Table, RejectsQuotingThatStartsBelowItsSample) {
  std::string text;
  for (int row = 0; row < 200; ++row) text += "a\tb\n";
  TableOptions quoted;
  quoted.quoted = true;
  for (const std::string field : {"x\ty", "x\ny"}) {
    const std::string table = std::format("{}c\t\"{}\"\n", text, field);
    EXPECT_TRUE(contains(read_cells(table, {"1"}), "--quotes or --no-quotes"));
    EXPECT_TRUE(read_cells(table, {"2"}, quoted).ends_with("[b] [" + field + "] "));
  }
  EXPECT_TRUE(read_cells(text + "c\t\"so\" it is\n", {"2"}).ends_with("[\"so\" it is] "));
}

TEST(Table, IsRejectedBeyondTheLimits) {
  std::string rows;
  while (rows.size() <= max_multiline_row_size) rows += std::string(1000, 'x') + ",y\n";
  EXPECT_TRUE(contains(read_cells("k,v\na,\"b\n" + rows + "\"\n", {"k"}),
                       "t, line 2: a quoted field is not closed within 4 MiB"));
  EXPECT_TRUE(contains(read_cells("a" + std::string(max_columns, ','), {"1"}),
                       "t, line 1: more fields than the limit of 1000000"));
  EXPECT_TRUE(
      contains(read_cells("a,b\n", ColumnNames(max_projected_columns + 1, "1")), "at most 20000"));
}

TEST(Table, SkipsEmptyRowsButNotEmptyCells) {
  EXPECT_EQ(read_cells("\nk\tv\n\n\ta\n \t\nb\t\n\n", {"k", "v"}), "[][a] [b][] ");
  EXPECT_EQ(read_cells("", {"k"}), "");
  EXPECT_EQ(read_cells("k\tv\n", {"k"}), "");
}

TEST(Table, NamesTheFileAndLineOfAMalformedRow) {
  EXPECT_EQ(read_cells("k,v\n\na,b\nc,d,e\n", {"k"}),
            "t, line 4: 3 fields, but the table has 2 columns (--on-error skip omits malformed "
            "rows, and --rejects FILE lists them)");
  EXPECT_TRUE(contains(read_cells("k,v\na,b\nc\n", {"v"}), "t, line 3: no column 'v'"));
  EXPECT_TRUE(
      contains(read_cells("k,v\na,\"b\n", {"k"}), "t, line 2: a quoted field is not closed"));
  EXPECT_EQ(read_cells("k,v\na,b\nc\n", {"k"}), "[a] [c] ");
}

TEST(Table, ChecksRowsFarBelowItsSample) {
  std::string text = "k\tv\n";
  for (int row = 0; row < 20'000; ++row) text += "key\tvalue\n";
  EXPECT_TRUE(contains(read_cells(text + "a\tb\tc\n", {"k"}), "t, line 20002: 3 fields"));
}

TEST(Table, RejectsUnknownColumns) {
  EXPECT_EQ(read_cells("k,v\na,b\n", {"x"}), "t has no column 'x'; its columns are: k, v");
  EXPECT_EQ(read_cells("k,v\na,b\n", {"0"}), "columns are numbered from 1");
  EXPECT_TRUE(contains(read_cells("k,k\na,b\n", {"k"}), "both named 'k'"));
  EXPECT_TRUE(contains(read_cells("k,v\na,b\n", {"18446744073709551615"}), "no column"));
}

TEST(Table, HasItsFileAsAColumn) {
  EXPECT_EQ(read_cells("a,b\nc,d\n", {"@file", "2"}), "[name][b] [name][d] ");
}

TEST(Table, YieldsTextColumnsThatPointIntoTheRawLines) {
  const ByteSource source = make_memory_source("t", "k;v\na;1,5\n");
  const ScanOptions scan{.columns = {"v", "@file"}};
  const auto reader = get_default_input_format().open_reader({.name = "name"}, source, scan);
  reader->seek(0, source.size);
  const RecordBatch* const batch = reader->read_batch();
  ASSERT_NE(batch, nullptr);
  EXPECT_EQ(batch->schema->fields[0].name, "v");
  EXPECT_EQ(batch->schema->fields[0].decimal_separator, DecimalSeparator::comma);
  EXPECT_EQ(batch->columns[0].type(), DataType::text);
  EXPECT_EQ(batch->columns[1].type(), DataType::string);
  EXPECT_EQ(batch->lines[0], "a;1,5");
  EXPECT_EQ(batch->columns[0].get_values<std::string_view>()[0].data(), &batch->lines[0][2]);
  EXPECT_EQ(reader->read_batch(), nullptr);
  EXPECT_EQ(reader->take_counters().line_count, 2U);
}

TEST(Table, ReadsBackRandomRows) {
  for_each_seed(60, [](Random& random) {
    const char separator = random.one_in(2) ? ',' : '\t';
    const std::string alphabet =
        std::string(random.scale(300), 'x') + " ;\xE3\0"s + (separator == ',' ? ",\"" : "");
    std::string text = model::row({"a", "b", "c"}, separator);
    std::string expected;
    for (std::size_t rows = random.scale(1500); rows-- > 0;) {
      Strings fields(3);
      for (std::string& field : fields) field = random.bytes(random.scale(30) - 1, alphabet);
      text += model::row(fields, separator);
      if (random.one_in(20)) text.insert(text.size() - 1, "\r\n\r");
      if (!model::words(fields[0] + fields[1] + fields[2]).empty())
        expected += std::format("[{}][{}] ", fields[2], fields[0]);
    }
    EXPECT_TRUE(same_text(read_cells(text, {"c", "a"}), expected));
  });
}

}  // namespace
}  // namespace millrace::test
