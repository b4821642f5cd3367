// Compressed and UTF-16 text, as the standard tools write it.
#include "millrace/io/codec_detection.hpp"

#include "millrace/formats/text/block_reader.hpp"
#include "millrace/storage/memory_budget.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

const Strings compressors{"gzip", "bzip2", "xz -1", "zstd -q"};

std::string read_lines(const ByteSource& source, std::size_t read_bytes = 1000) {
  BlockReader reader(read_bytes);
  reader.open(source);
  std::string text;
  while (const TextBlock* block = reader.next())
    for (std::size_t i = 0; i < block->line_count(); ++i) (text += block->line(i)) += '\n';
  return text;
}

std::string read_lines(std::string_view bytes, std::size_t read_bytes = 1000) {
  return read_lines(make_memory_source("f", bytes), read_bytes);
}

TEST(Compressed, HasEveryMemberRead) {
  const std::string noise = Random(1).bytes(200'000, "abcdefghijklmnopqrstuvwxyz \n");
  for (const std::string& command : compressors) {
    const std::string bytes = pipe_through_command(command, "") +
                              pipe_through_command(command, "a\r") +
                              pipe_through_command(command, "\n" + noise) + std::string(4, '\0') +
                              pipe_through_command(command, "z");
    for (const std::size_t read_bytes : {3U, 70'000U})
      EXPECT_TRUE(same_text(read_lines(bytes, read_bytes), "a\n" + noise + "z\n")) << command;
    EXPECT_EQ(read_lines(pipe_through_command(command, "")), "") << command;
  }
}

TEST(Compressed, IsReadInFullBlocks) {
  std::string text;
  while (text.size() < 100'000) text += "line\n";
  const std::string bytes = pipe_through_command("gzip", text);
  const ByteSource source = make_memory_source("f", bytes);
  BlockReader reader(10'000);
  reader.open(source);
  std::size_t block_count = 0;
  while (reader.next() != nullptr) ++block_count;
  EXPECT_EQ(block_count, 10U);
}

TEST(Compressed, MayHaveAGzipHeaderLongerThanARead) {
  std::string bytes = pipe_through_command("gzip -n", "text\n");
  bytes[3] = '\x18';  // A name and a comment follow.
  bytes.insert(10, std::string(100'000, 'n') + "\0comment\0"s);
  EXPECT_EQ(read_lines(bytes + bytes), "text\ntext\n");
}

TEST(Compressed, FailsIfTruncatedAtAnyOffset) {
  for (const std::string& command : compressors) {
    const std::string member = pipe_through_command(command, "the mill\nthe race\n");
    for (std::size_t size = 1; size < member.size(); ++size) {
      EXPECT_TRUE(contains(get_error_message([&] { read_lines(member + member.substr(0, size)); }),
                           "it is truncated"))
          << command << " at " << size;
    }
  }
}

TEST(Compressed, FailsIfChangedOrFollowedByOtherBytes) {
  const std::string text = Random(2).bytes(3000, "abcdefgh\n");
  for (const std::string& command : compressors) {
    std::string bytes = pipe_through_command(command, text);
    EXPECT_TRUE(contains(get_error_message([&] { read_lines(bytes + text); }), "cannot read f as"))
        << command;
    bytes[bytes.size() / 2] ^= 1;
    EXPECT_TRUE(contains(get_error_message([&] { read_lines(bytes); }), "cannot read f as"))
        << command;
  }
}

TEST(Compressed, IsRejectedBeyondTheLimits) {
  EXPECT_TRUE(contains(
      get_error_message([] { read_lines(pipe_through_command("cat | zstd --long=28", "a")); }),
      "window over the limit"));
  EXPECT_TRUE(contains(
      get_error_message([] { read_lines(pipe_through_command("gzip|gzip|gzip|gzip|gzip", "a")); }),
      "more than 4 nested layers"));
}

TEST(Utf16, IsReadAsUtf8) {
  const std::string text = "\uFEFFmühle\t磨坊\r\n😀";
  for (const std::string command :
       {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE", "UTF-16LE | gzip"}) {
    const std::string bytes = pipe_through_command("iconv -f UTF-8 -t " + command, text);
    for (const std::size_t read_bytes : {1U, 5U})
      EXPECT_EQ(read_lines(bytes, read_bytes), "mühle\t磨坊\n😀\n") << command;
  }
}

TEST(Utf16, FailsIfInvalid) {
  EXPECT_EQ(get_error_message([] { read_lines("\xFF\xFEx\0y"sv); }),
            "cannot read f as UTF-16: it is truncated");
  EXPECT_EQ(get_error_message([] { read_lines("\xFF\xFE\0\xDCx\0"sv); }),
            "cannot read f as UTF-16: it is corrupt");
}

TEST(OtherEncodings, PassThroughAsBytes) { EXPECT_EQ(read_lines("m\xFChle\n"), "m\xFChle\n"); }

TEST(LongLines, AreReadCompletely) {
  const std::string line = std::string(5_MiB, 'x') + '\n';
  const std::string text = line + "short\n" + line;
  EXPECT_TRUE(same_text(read_lines(text, 64_KiB), text));
  EXPECT_TRUE(same_text(read_lines(pipe_through_command("zstd", text), 64_KiB), text));
}

TEST(LongLines, AreRejectedBeyondTheLimitWithoutBuffering) {
  const ByteSource endless{"f", std::uint64_t{1} << 40,
                           [](std::uint64_t offset, std::span<char> buffer) {
                             std::memset(buffer.data(), 'x', buffer.size());
                             if (offset == 0) buffer.front() = '\n';
                           }};
  const std::uint64_t initial_peak = get_peak_resident_bytes();
  EXPECT_EQ(get_error_message([&] { read_lines(endless, 64_KiB); }),
            "f, line 2 is longer than the limit of 1 GiB");
  EXPECT_LT(get_peak_resident_bytes() - initial_peak, 64_MiB);
}

}  // namespace
}  // namespace millrace::test
