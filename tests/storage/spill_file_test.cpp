#include "millrace/storage/spill_file.hpp"

#include <sys/mman.h>

#include "support/support.hpp"

namespace millrace::test {
namespace {

using SpillFileTest = InTempDirectory;

bool is_cached(const File& file, std::uint64_t offset) {
  void* const page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.descriptor(), off_t(offset));
  unsigned char residence = 0;
  EXPECT_EQ(mincore(page, 1, &residence), 0);
  munmap(page, 1);
  return (residence & 1) != 0;
}

TEST_F(SpillFileTest, EvictsLaterExtentsAndPreservesTheirData) {
  SpillFile spill(File::temporary("."), 8_MiB, 8_MiB);
  const File& file = spill.file();
  for (char byte = 'a'; byte < 'g'; ++byte) {
    const std::uint64_t extent = spill.allocate();
    file.write_at(extent, std::string(64_KiB, byte));
    file.sync();
    spill.finish(extent);
  }
  EXPECT_TRUE(is_cached(file, 0));
  EXPECT_FALSE(is_cached(file, 8_MiB));
  EXPECT_TRUE(is_cached(file, 40_MiB));
  spill.free(40_MiB);
  EXPECT_FALSE(is_cached(file, 40_MiB));

  std::string bytes(3, '\0');
  file.read_at(8_MiB, bytes);
  EXPECT_EQ(bytes, "bbb");
}

}  // namespace
}  // namespace millrace::test
