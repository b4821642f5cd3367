#include "millrace/storage/spill_buffer.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

using SpillBufferTest = InTempDirectory;

std::string read_range(const SpillBuffer& spill_buffer, std::size_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  spill_buffer.read(offset, bytes);
  return bytes;
}

/// Returns the /proc path of the unnamed file that this process has open in the current directory.
std::string find_spill_file_path() {
  for (const auto& descriptor : fs::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (fs::read_symlink(descriptor, ignored).parent_path() == fs::current_path())
      return descriptor.path();
  }
  return "";
}

TEST_F(SpillBufferTest, ReadsBackInterleavedWrites) {
  for_each_seed(60, [](Random& random) {
    SpillBufferPool pool(ScratchSpace("."), {.spill_cache_bytes = random.scale(100'000),
                                             .block_bytes = random.scale(100)});
    pool.set_memory_limit(random.scale(20'000));
    std::array<SpillBuffer, 2> spill_buffers{SpillBuffer(pool), SpillBuffer(pool)};
    std::array<std::string, 2> written{"a", "b"};
    for (std::size_t i = 0; i < 2; ++i) spill_buffers[i].append(written[i]);
    for (int iteration = 0; iteration < 30; ++iteration) {
      const std::size_t i = random.below(2);
      const std::string bytes = random.bytes(random.scale(3000), "0123456789");
      spill_buffers[i].append(bytes);
      written[i] += bytes;
    }
    for (std::size_t i = 0; i < 2; ++i) {
      spill_buffers[i].seal();
      EXPECT_EQ(read_range(spill_buffers[i], 0, spill_buffers[i].size()), written[i]);
      const std::size_t offset = random.below(written[i].size());
      const std::size_t size = random.scale(written[i].size() - offset);
      EXPECT_EQ(read_range(spill_buffers[i], offset, size), written[i].substr(offset, size));
    }
  });
}

TEST_F(SpillBufferTest, ReusesReleasedExtentsInOneUnnamedFile) {
  SpillBufferPool pool(ScratchSpace("."), {.block_bytes = 64});
  pool.set_memory_limit(0);
  std::list<SpillBuffer> spill_buffers;
  for (int i = 0; i < 50; ++i) {
    SpillBuffer& spill_buffer = spill_buffers.emplace_back(pool);
    spill_buffer.append(std::string(10'000, 'x'));
    spill_buffer.seal();
    spill_buffer.release(5000, 10'000);
    spill_buffer.release(0, 5000);
  }
  EXPECT_GT(pool.spilled_bytes(), 500'000);
  EXPECT_LT(fs::file_size(find_spill_file_path()), 20'000);
  EXPECT_EQ(list_directory_names("."), Strings{});
}

TEST_F(SpillBufferTest, RejectsACorruptPage) {
  SpillBufferPool pool(ScratchSpace("."), {.block_bytes = 64});
  pool.set_memory_limit(0);
  SpillBuffer spill_buffer(pool);
  spill_buffer.append(std::string(200, 'x'));
  spill_buffer.seal();
  File::open_for_update(find_spill_file_path()).write_at(100, "y");
  EXPECT_EQ(read_range(spill_buffer, 0, 64), std::string(64, 'x'));
  EXPECT_TRUE(
      contains(get_error_message([&] { read_range(spill_buffer, 60, 10); }), "fails its checksum"));
}

TEST_F(SpillBufferTest, RejectsAMemoryBackedScratchDirectory) {
  SpillBufferPool pool(ScratchSpace("/dev/shm"), {.block_bytes = 64});
  pool.set_memory_limit(1000);
  SpillBuffer spill_buffer(pool);
  spill_buffer.append(std::string(500, 'x'));
  EXPECT_TRUE(contains(get_error_message([&] { spill_buffer.append(std::string(1000, 'x')); }),
                       "/dev/shm is in memory"));
}

}  // namespace
}  // namespace millrace::test
