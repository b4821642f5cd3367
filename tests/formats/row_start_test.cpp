#include "millrace/formats/csv/row_start.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

/// CSV text and the offset of each row.
struct Csv {
  void add_row(const std::string& row) { starts.push_back((text += row).size()); }

  void expect_start_from(std::size_t offset) const {
    EXPECT_EQ(find_row_start(make_memory_source("t", text), {',', true}, 0, offset, [] {}),
              *std::ranges::lower_bound(starts, offset))
        << "from " << offset;
  }

  std::string text;
  std::vector<std::size_t> starts{0};
};

TEST(RowStart, IsFoundInRandomTables) {
  for_each_seed(12, [](Random& random) {
    const std::string alphabet = std::string(random.scale(3000), 'x') + ",\"\n\n\r";
    Csv csv_text;
    while (csv_text.text.size() < 150'000)
      csv_text.add_row(model::row({"k", random.bytes(random.scale(3000), alphabet)}, ','));
    for (int i = 0; i < 30; ++i) csv_text.expect_start_from(random.below(csv_text.text.size()));
  });
}

TEST(RowStart, IsFoundIfAllLinesAreEqual) {
  Csv csv_text;
  while (csv_text.text.size() < 100'000) csv_text.add_row("\"\n\"\n");
  for (std::size_t offset = 90'000; offset < 90'008; ++offset) csv_text.expect_start_from(offset);
}

TEST(RowStart, IsFoundFarFromAnyQuote) {
  std::string unquoted_text;
  while (unquoted_text.size() < 3_MiB) unquoted_text += std::string(99, 'x') + ",y\n";
  Csv csv_text;
  csv_text.add_row(unquoted_text + unquoted_text);
  csv_text.add_row("a,\"" + unquoted_text + "\"\n");
  csv_text.expect_start_from(2 * unquoted_text.size());
  csv_text.expect_start_from(csv_text.text.size() - 1000);
}

}  // namespace
}  // namespace millrace::test
