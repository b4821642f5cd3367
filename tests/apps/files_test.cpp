// Runs the jobs on compressed, re-encoded and heterogeneous files, and on each other's output.
#include "commands.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

using InputFileTest = InTempDirectory;
using OutputRoundTripTest = InTempDirectory;

Result run_wordcount(const Strings& arguments) {
  return run_job(arguments, apps::wordcount_command());
}
Result run_join(const Strings& arguments) { return run_job(arguments, apps::join_command()); }
Result run_filter(const Strings& arguments) { return run_job(arguments, apps::filter_command()); }

/// Writes the columns `a` and `b` as CSV, which is unambiguous.
Result convert_to_csv(const Strings& arguments, const ColumnNames& columns = {"a", "b"}) {
  return run_job(arguments + Strings{"-o", "out.csv", "--overwrite"}, [&](Job& job) {
    job.rows(columns)
        .map([](const Row& row, auto& emit) { emit(row[0], row[1]); })
        .write({"a", "b"});
  });
}

std::string generate_csv(Random& random) {
  const std::string alphabet = std::string(random.scale(30), 'x') + ",\"\"\t\n\r ";
  std::string text = "a,b\n";
  for (std::size_t rows = random.scale(150); rows-- > 0;) {
    text += model::row({random.bytes(random.scale(9), alphabet) + "k",
                        random.bytes(random.scale(40) - 1, alphabet)},
                       ',');
  }
  return text;
}

TEST_F(InputFileTest, ReadsCompressedAndUtf16FilesAmongPlainOnes) {
  Random random(1);
  const std::string text = random.bytes(3000, "ab \n") + '\n';
  const std::string utf16 = "iconv -t UTF-16";
  write_file("in/plain ü.txt", text);
  for (const std::string command : {"gzip", "bzip2", "xz -1", "zstd", utf16.c_str()})
    write_command_output(command, "in/" + command, text);
  write_command_output(utf16 + " | gzip", "stop", "a \r\n\r\nb\r\n");
  auto counts = model::word_counts({{"", text}});
  for (auto& [word, count] : counts) count *= 6;
  counts.erase("a");
  counts.erase("b");
  const Strings small_splits{"in", "-D", "millrace.split_bytes=200"};
  EXPECT_TRUE(
      wrote(run_wordcount(small_splits + Strings{"--stopwords", "stop"}), model::rows(counts)));
  EXPECT_TRUE(wrote(run_job(small_splits, copy_lines), text + text + text + text + text + text));
}

TEST_F(InputFileTest, RejectsATruncatedFile) {
  write_file("good", "a\n");
  write_command_output("gzip | head -c -3", "truncated.gz", "a\n");
  EXPECT_TRUE(
      failed(run_wordcount({"good", "truncated.gz"}), 1, "truncated.gz as gzip: it is truncated"));
  EXPECT_TRUE(failed(run_wordcount({"good", "--stopwords", "truncated.gz"}), 1, "truncated"));
}

TEST_F(InputFileTest, ReadsQuotedLineBreaksAcrossSplits) {
  for_each_seed(8, [](Random& random) {
    const std::string text = generate_csv(random);
    write_file("in.csv", text);
    EXPECT_TRUE(
        wrote(convert_to_csv(Strings{"in.csv"} + random.generate_tiny_size_options()), text));
  });
}

TEST_F(InputFileTest, ReadsACompressedCachedTableWithLineBreaks) {
  write_file("in.csv", "k,x\n\"1\n\",p\n2,q\n");
  write_command_output("gzip", "t.gz",
                       "Report\r\n\r\n v ;K\r\n\"b\r\nc\";\"1\n\"\r\n\"\"\"d\"; 2 \r\n");
  EXPECT_TRUE(wrote(run_join({"in.csv", "--with", "t.gz:k", "--select", "x,v"}),
                    "x\tv\np\t\"b\r\nc\"\nq\t\"\"\"d\"\n"));
}

TEST_F(InputFileTest, ReadsFilesWithDifferentColumnOrders) {
  write_directory("in", {{"1.csv", "a,b\n1,x\n"}, {"2.csv", "B; a\n\"y,\nz\";2\n"}});
  write_file("keys", "1 \r\n\r\n2\r\n");
  const auto* const table = "a,b\n1,x\n2,\"y,\nz\"\n";
  const Strings arguments{"in", "--keys", "keys", "--column", "a"};
  EXPECT_TRUE(wrote(convert_to_csv({"in"}), table));
  EXPECT_TRUE(wrote(run_filter(arguments), table));
  write_file("in/3.csv", "a,c\n1,x\n");
  EXPECT_TRUE(failed(run_filter(arguments), 1, "in/3.csv do not fit below the header of in/1.csv"));
}

TEST_F(InputFileTest, RejectsRemotePathsAndForeignPipes) {
  EXPECT_TRUE(failed(run_wordcount({"hdfs://name/a"}), 2, "hdfs dfs -get"));
  EXPECT_TRUE(failed(run_wordcount({"file://data/a"}), 2, "names the host 'data'"));
  EXPECT_TRUE(failed(run_wordcount({"/dev/fd/963"}), 2, "`<(command)` makes a pipe"));
}

TEST_F(InputFileTest, TokenizesInputAndStopWordsByTheSameRules) {
  write_file("text", "The mill's \"Straße\", THE (STRASSE). 我们喜欢磨坊。\n");
  write_file("stop", "tHe, 我们\n");
  const Strings arguments{"text", "--stopwords", "stop", "--fold-case", "--words", "unicode"};
  EXPECT_TRUE(wrote(run_wordcount(arguments), "mill's\t1\nstrasse\t2\n喜欢\t1\n磨坊\t1\n"));
  EXPECT_TRUE(wrote(run_job({"stop", "--fold-case"}, apps::index_command()),
                    "the,\tstop-->1\n我们\tstop-->1\n"));
  write_file("text", "a\nm\xFChle\n");
  EXPECT_TRUE(failed(run_wordcount(arguments), 1, "text, line 2: the text is not UTF-8"));
  EXPECT_TRUE(failed(run_wordcount({"text", "--words", "latin"}), 2, "--words must be"));
}

TEST_F(OutputRoundTripTest, ReadsTheSameTableFromAnOutputDirectory) {
  write_file("keys.csv", "a\nhit\n");
  for_each_seed(4, [](Random& random) {
    const std::string text = generate_csv(random) + "hit,\n";
    write_file("in.csv", text);
    const Strings copy{"in.csv", "--with", "keys.csv:a", "-o", "copy", "--overwrite"};
    EXPECT_EQ(
        run_join(copy + Strings{"--parts", "3", "--compress", random.pick({"gz", "zst"})}).status,
        0);
    EXPECT_TRUE(wrote(convert_to_csv({"copy"}), text));
    EXPECT_TRUE(wrote(convert_to_csv({"copy/part-*"}, {"1", "2"}), text));
  });
}

TEST_F(OutputRoundTripTest, KeepsTheQuotesInWords) {
  write_file("text", "\"a\" \"b\" \"b\"\n");
  write_file("keys", "\"b\"\n");
  EXPECT_EQ(run_wordcount({"text", "-o", "counts"}).status, 0);
  EXPECT_TRUE(wrote(run_filter({"counts", "--keys", "keys", "-o", "kept"}), "\"b\"\t2\n"));
  EXPECT_TRUE(wrote(run_filter({"counts", "--keys", "keys", "--column", "word"}),
                    "word\tcount\n\"b\"\t2\n"));
  EXPECT_TRUE(failed(convert_to_csv({"counts"}), 1, "no column 'a'; its columns are: word, count"));
  EXPECT_TRUE(wrote(convert_to_csv({"kept"}, {"1", "2"}), "a,b\n\"\"\"b\"\"\",2\n"));
  EXPECT_TRUE(wrote(run_join({"keys", "--no-quotes", "--with", "counts:1"}), "\"b\"\t2\n"));
}

TEST_F(OutputRoundTripTest, InfersTheDialectOfRawLines) {
  write_file("in.csv", "a,b\n1,2\n");
  const auto swap = [](Job& job) {
    job.rows({"a", "b"})
        .map([](const Row& row, RowWriter& out) { out.line(std::format("{};{}", row[1], row[0])); })
        .write();
  };
  EXPECT_EQ(run_job({"in.csv", "-o", "swapped"}, swap).status, 0);
  EXPECT_TRUE(wrote(convert_to_csv({"swapped"}, {"1", "2"}), "a,b\n2,1\n"));
}

TEST_F(OutputRoundTripTest, UnquotesCsvOfOneColumn) {
  write_file("names.csv", "name\n\"Lee, Ann\"\nBob Ray\n");
  EXPECT_TRUE(wrote(convert_to_csv({"names.csv"}, {"name", "name"}),
                    "a,b\n\"Lee, Ann\",\"Lee, Ann\"\nBob Ray,Bob Ray\n"));
}

TEST_F(OutputRoundTripTest, RejectsTextThatMixesQuotedFieldsWithLiteralQuotes) {
  write_file("text", "\"a\n");
  const auto mix = [](Job& job) {
    job.lines().map([](const Line& line, auto& emit) { emit(line.text(), "b\tc"); }).write();
  };
  EXPECT_EQ(run_job({"text", "-o", "mixed"}, mix).status, 0);
  EXPECT_TRUE(failed(convert_to_csv({"mixed"}, {"1", "2"}), 1, "write that output to a .csv file"));
}

TEST_F(OutputRoundTripTest, IsReadableByGzipAndZstd) {
  write_file("text", "b a,c b\n");
  EXPECT_EQ(run_wordcount({"text", "-o", "many", "--compress", "gz", "--parts", "4"}).status, 0);
  const Result one = run_wordcount({"text", "-o", "one.csv.zst"});
  EXPECT_EQ(list_directory_names("many").back(), "part-00003.gz");
  run_on_root([&] {
    EXPECT_EQ(pipe_through_command("gzip -dc many/part-*", ""), "a,c\t1\nb\t2\n");
    EXPECT_EQ(pipe_through_command("zstd -d", one.output), "\"a,c\",1\nb,2\n");
  });
  EXPECT_TRUE(failed(run_wordcount({"text", "--compress", "xz"}), 2, "gz or zst"));
  EXPECT_TRUE(failed(run_wordcount({"text", "-o", "a.tsv", "--compress", "gz"}), 2, "end in .gz"));
}

}  // namespace
}  // namespace millrace::test
