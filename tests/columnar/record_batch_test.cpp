#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/record_batch_builder.hpp"
#include "millrace/columnar/row_codec.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

/// Records each row that a builder produces as `type:text` cells.
class RecordBatchBuilderTest : public testing::Test {
 protected:
  void record_batch(const RecordBatch& batch) {
    batch_sizes.push_back(batch.row_count);
    batch.for_each_row([&](std::size_t row) {
      Strings cells;
      for (const Column& column : batch.columns) {
        Arena arena;
        cells.push_back(
            std::format("{}:{}", get_type_name(column.type()),
                        column.is_null(row) ? "null" : cast_to_text(column, arena)[row]));
      }
      rows.push_back(join_strings(cells, " "));
    });
  }

  Schema schema;
  Strings rows;
  std::vector<std::size_t> batch_sizes;
  RecordBatchBuilder builder{schema, [this](const RecordBatch& batch) { record_batch(batch); }};
};

TEST_F(RecordBatchBuilderTest, KeepsTheOpenRowWhenATypeChanges) {
  for (int row = 0; row < 4; ++row) {
    builder.append_string(DataType::string, std::format("row{}", row));
    row == 2 ? builder.append_null(DataType::int8) : builder.append_value(std::int8_t{-1});
    row < 2 ? builder.append_value(0.1F) : builder.append_value(UINT64_MAX);
    builder.end_row();
  }
  builder.flush();
  EXPECT_EQ(rows, (Strings{"string:row0 int8:-1 float32:0.1", "string:row1 int8:-1 float32:0.1",
                           "string:row2 int8:null uint64:18446744073709551615",
                           "string:row3 int8:-1 uint64:18446744073709551615"}));
}

TEST_F(RecordBatchBuilderTest, EndsABatchWhenTheCellCountChanges) {
  for (const int cell_count : {2, 2, 1, 3, 3}) {
    for (int cell = 0; cell < cell_count; ++cell) builder.append_value(cell);
    builder.end_row();
  }
  builder.flush();
  EXPECT_EQ(rows, (Strings{"int32:0 int32:1", "int32:0 int32:1", "int32:0",
                           "int32:0 int32:1 int32:2", "int32:0 int32:1 int32:2"}));
}

TEST_F(RecordBatchBuilderTest, FillsBatchesOfANarrowTable) {
  for (int row = 0; row < 1100; ++row) {
    builder.append_value(row);
    builder.end_row();
  }
  builder.flush();
  EXPECT_EQ(std::ranges::max(batch_sizes), RecordBatch::max_row_count);
  ASSERT_EQ(rows.size(), 1100U);
  EXPECT_EQ(rows.back(), "int32:1099");
}

TEST_F(RecordBatchBuilderTest, RowCodecPreservesTypesValuesAndNulls) {
  Buffer encoded;
  RecordBatchBuilder source(schema,
                            [&](const RecordBatch& batch) { encode_row(batch, 0, encoded); });
  source.append_value(true);
  source.append_value(std::int64_t{9007199254740993});
  source.append_value(std::numeric_limits<double>::infinity());
  source.append_value(Number(2.5));
  source.append_string(DataType::string, "1e5");
  source.append_string(DataType::text, "");
  source.append_null(DataType::uint16);
  source.end_row();
  source.flush();

  decode_cells(encoded.view(), builder);
  builder.end_row();
  builder.flush();
  EXPECT_EQ(rows, Strings{"boolean:TRUE int64:9007199254740993 float64:inf number:2.5 string:1e5 "
                          "text: uint16:null"});
}

}  // namespace
}  // namespace millrace::test
