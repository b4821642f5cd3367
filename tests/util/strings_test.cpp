#include "millrace/util/strings.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

TEST(Printable, PreservesUtf8AndEscapesOtherBytes) {
  EXPECT_EQ(printable("é水😀 <a>"), "é水😀 <a>");
  EXPECT_EQ(printable("a\0\x1b\n\xff\xc2\x9b\xe6\xb0"sv), R"(a\x00\x1b\x0a\xff\xc2\x9b\xe6\xb0)");
  EXPECT_EQ(printable("水水水", 4), "水水…");
  EXPECT_EQ(printable("abcd", 4), "abcd");
}

TEST(ParseSize, AcceptsBinaryUnitsAndRejectsInvalidText) {
  EXPECT_EQ(parse_size("4096"), 4096);
  for (const char* text : {"64M", "64m", "64MB", "64MiB", "0.0625G", "65536k"})
    EXPECT_EQ(parse_size(text), 64_MiB) << text;
  for (const char* text : {"", "M", "-1M", "1X", "1MM", "1e3", "nan", "99999999T"})
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
}

}  // namespace
}  // namespace millrace::test
