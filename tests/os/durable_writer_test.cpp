#include "millrace/os/durable_writer.hpp"

#include <sys/resource.h>

#include <csignal>

#include "support/support.hpp"

namespace millrace::test {
namespace {

using DurableWriterTest = InTempDirectory;

constexpr std::size_t block_bytes = DirectWriter::block_bytes;

/// Returns consecutive 64-bit integers, so that a write at a wrong offset is detected.
std::string generate_unique_bytes(std::size_t size) {
  std::string bytes;
  for (std::uint64_t i = 0; bytes.size() < size; ++i) bytes += millrace::as_bytes_view(i);
  bytes.resize(size);
  return bytes;
}

TEST_F(DurableWriterTest, WritesEachByteRangeWithoutModifyingAdjacentRanges) {
  const std::string bytes = generate_unique_bytes(9 * block_bytes + 77);
  for_each_seed(4, [&](Random& random) {
    std::filesystem::remove("f");
    const std::size_t middle = random.one_in(2) ? 4 * block_bytes : random.below(bytes.size());
    for (auto [offset, end] : {std::pair(middle, bytes.size()), {0, middle}}) {
      DurableWriter writer("f", offset, !random.one_in(4));
      const std::size_t begin = offset;
      while (offset < end) {
        const std::size_t size = std::min(random.scale(3 * block_bytes), end - offset);
        writer.write(std::string_view(bytes).substr(std::exchange(offset, offset + size), size));
        if (offset < end && !random.one_in(30)) continue;
        writer.finish();
        std::string written(offset - begin, '\0');
        File::open("f").read_at(begin, written);
        EXPECT_TRUE(written == bytes.substr(begin, written.size()));
      }
    }
    EXPECT_TRUE(File::open("f").read_all() == bytes);
  });
}

TEST_F(DurableWriterTest, ReportsTheCauseOfAFailedLaterBlock) {
  rlimit original_limit{};
  getrlimit(RLIMIT_FSIZE, &original_limit);
  const rlimit reduced_limit{2 * block_bytes + small_page_bytes, original_limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &reduced_limit);
  const std::string error = get_error_message([] {
    DurableWriter writer("f", 0, true);
    writer.write(std::string(3 * block_bytes, 'x'));
    writer.finish();
  });
  setrlimit(RLIMIT_FSIZE, &original_limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(error, "cannot write f: File too large");
}

}  // namespace
}  // namespace millrace::test
