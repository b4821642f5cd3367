#include <sys/mman.h>
#include <unistd.h>

#include "support/support.hpp"

namespace millrace::test {
namespace {

TEST(Buffer, PreservesContentsWhenItGrows) {
  Random random(1);
  Buffer buffer;
  std::string expected;
  while (expected.size() < 5_MiB) {
    const std::string suffix(random.scale(100'000) - 1, static_cast<char>(random.bits()));
    buffer.append(suffix);
    buffer.push_back('|');
    expected += suffix + '|';
  }
  EXPECT_TRUE(same_text(buffer.view(), expected));
}

TEST(Arena, AllocationsNeverMove) {
  Random random(1);
  Arena arena;
  for (int round = 0; round < 2; ++round, arena.clear()) {
    Strings texts;
    std::vector<std::string_view> copies;
    while (arena.used() < 3_MiB) {
      texts.emplace_back(random.scale(500'000) - 1, static_cast<char>(random.bits()));
      copies.push_back(arena.copy(texts.back()));
    }
    EXPECT_TRUE(std::ranges::equal(copies, texts));
  }
}

TEST(AlignedBuffer, ThrowsIfAllocationFails) {
  EXPECT_TRUE(contains(get_error_message([] { AlignedBuffer{}.reserve(std::size_t{1} << 60); }),
                       "cannot allocate"));
}

// The short-string paths read past a text's end, which must never reach the next page.
TEST(Bytes, ShortTextsMayEndAtAnUnreadablePage) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* const pages = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_EQ(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
  char* const end = static_cast<char*>(pages) + page;
  Random(1).bytes(80, "abcdefghij").copy(end - 80, 80);
  for (std::size_t gap = 0; gap < 20; ++gap) {
    for (std::size_t size = 0; size < 40; ++size) {
      const std::string_view text(end - gap - size, size);
      Buffer copy;
      copy.append(text);
      EXPECT_EQ(copy.view(), text);
      EXPECT_EQ(find_byte(text, 'a'), std::min(text.find('a'), size));
    }
  }
  munmap(pages, 2 * page);
}

}  // namespace
}  // namespace millrace::test
