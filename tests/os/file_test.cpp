#include "support/support.hpp"

namespace millrace::test {
namespace {

using FileAccess = InTempDirectory;

TEST_F(FileAccess, WritesAndReadsAtOffsets) {
  File::open_for_writing("f").write("abcdef");
  File::open_for_writing("f").write_at(2, "XY");
  std::string middle(3, '\0');
  File::open("f").read_at(1, middle);
  EXPECT_EQ(middle, "bXY");
  EXPECT_EQ(File::open("f").read_all(), "abXYef");
}

TEST_F(FileAccess, ErrorsIncludePathAndCause) {
  EXPECT_EQ(get_error_message([] { File::open("absent"); }),
            "cannot open absent: No such file or directory");
  EXPECT_EQ(get_error_message([] { File::open_for_writing("/dev/full").write("x"); }),
            "cannot write /dev/full: No space left on device");
}

TEST_F(FileAccess, ReadAtThrowsAtEndOfFile) {
  write_file("f", "abc");
  std::string bytes(4, '\0');
  EXPECT_TRUE(
      contains(get_error_message([&] { File::open("f").read_at(0, bytes); }), "f is shorter"));
}

TEST_F(FileAccess, TemporaryFileIsUnnamed) {
  const File file = File::temporary(".");
  file.write("abc");
  EXPECT_EQ(file.size(), 3U);
  EXPECT_EQ(list_directory_names("."), Strings{});
}

}  // namespace
}  // namespace millrace::test
