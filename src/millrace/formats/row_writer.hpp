// The writer through which a job emits its output rows, and the options that describe an output.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "millrace/columnar/record_batch_builder.hpp"
#include "millrace/util/memory.hpp"
#include "millrace/util/number.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

struct SegmentId;
struct TableLayout;

enum class Compression : std::uint8_t { none, gzip, zstd, bzip2, deflate };

/// Options of an output directory whose part files are numbered by the job.
struct PartOptions {
  /// Overrides `--compress`.
  std::optional<Compression> compression{};
  bool keeps_empty_parts = true;
  bool has_success_marker = true;
};

/// Describes the output columns to a typed output format. Text formats ignore it.
struct ColumnHints {
  /// The column names of an output without a header. The default is those of Job::name_columns().
  std::vector<std::string> names{};
  /// In an output without rows, this many leading columns are strings, and the others integers.
  std::size_t text_columns = SIZE_MAX;
  /// Strings are untyped table cells: a column in which all parse as numbers is stored as numbers.
  bool has_cells = false;
  /// Rows vary in length. The last named column gets all remaining fields, separated by tabs.
  bool last_takes_rest = false;
  /// The declared columns. A field's attributes are written with its column, its decimal separator
  /// applies to `text` cells, and its type overrides `text_columns`.
  Schema schema{};
};

/// The destination of a RowWriter's rows. Ranks write segments in any order, and the result has
/// them in the order of their ids.
class SegmentSink {
 public:
  /// Assigns the rows that follow to `segment`.
  virtual void begin_segment(SegmentId segment) = 0;
  virtual void end_segment() = 0;
  /// Whether a resumed job could append to the open segment.
  virtual bool is_at_safepoint() const = 0;

 protected:
  ~SegmentSink() = default;
};

/// Encodes a job's output rows; it is the `emit` of the last step before write().
///
/// For a text format, a field that contains the separator or a line break, or in CSV a quote, is
/// quoted as in RFC 4180. For a typed format, fields become the cells of RecordBatches: integers
/// and bools are 64-bit integers, and floats keep their width.
class RowWriter {
 public:
  /// Receives complete rows or, if `ends_row` is false, the start of a very long row. Returns the
  /// number of bytes to buffer before the next call.
  using Flush = std::function<std::size_t(std::string_view rows, bool ends_row)>;

  /// The properties of the written text that a reader needs in order to parse it.
  struct TextProperties {
    void merge(const TextProperties& other) {
      has_raw_lines |= other.has_raw_lines;
      has_quoted_fields |= other.has_quoted_fields;
      has_literal_quotes |= other.has_literal_quotes;
    }

    bool has_raw_lines = false;
    bool has_quoted_fields = false;
    /// A field that starts with a quote was written without quoting.
    bool has_literal_quotes = false;
  };

  /// Writes delimited text. In tab-separated text, a field such as `"The` is quoted only if
  /// `quotes_leading_quotes` is set.
  RowWriter(char separator, Flush flush, bool quotes_leading_quotes = false);

  /// Appends typed cells to `builder`, which is borrowed.
  RowWriter(RecordBatchBuilder& builder, const ColumnHints& hints);

  /// Writes a row. A tuple, struct or range gives one field per element.
  template <class... Items>
  void operator()(const Items&... items) {
    const auto for_each_field = [&](auto visit) { (visit_fields(items, visit), ...); };
    if (builder_ != nullptr) [[unlikely]] {
      if constexpr (sizeof...(Items) != 0 && (is_numeric<Items> && ...)) {
        if (tail_column_index_ == no_column) return builder_->append_row(to_cell(items)...);
      }
      for_each_field([this](const auto& item) { this->append_cell(item); });
      return end_typed_row();
    }
    const std::size_t row_begin = buffer_.size();
    std::size_t size = 0;
    for_each_field([&](const auto& item) { size += get_max_size(item) + 1; });
    Cursor cursor = open_cursor(size);
    for_each_field([&](const auto& item) {
      cursor.append(item);
      cursor.end_field();
    });
    buffer_.commit_append(cursor.position);
    if (cursor.special_char_mask != 0) [[unlikely]] {
      buffer_.truncate(row_begin);
      for_each_field([this](const auto& item) { this->field(item); });
    }
    end_row();
  }

  /// Adds one field to the open row: the concatenation of `items`, which are strings and numbers.
  template <class... Items>
  void field(const Items&... items) {
    if (builder_ != nullptr) [[unlikely]]
      return append_concatenation(items...);
    const std::size_t field_begin = buffer_.size();
    Cursor cursor = open_cursor((get_max_size(items) + ... + 1));
    (cursor.append(items), ...);
    cursor.end_field();
    buffer_.commit_append(cursor.position);
    if (cursor.special_char_mask != 0) [[unlikely]]
      quote_if_needed(field_begin);
    if (buffer_.size() >= max_open_row_bytes) [[unlikely]]
      flush_open_row();
  }

  /// Adds the cell at `row` of `column` to the open row. A typed format keeps its type.
  void write_cell(const Column& column, std::size_t row) {
    if (builder_ != nullptr || !is_string_like(column.type())) return write_typed_cell(column, row);
    field(column.get_values<std::string_view>()[row]);
  }

  /// Writes the selected rows of `batch` from its columns; `batch.lines` is not used.
  void write_batch(const RecordBatch& batch);

  void end_row() {
    if (builder_ != nullptr) [[unlikely]]
      return end_typed_row();
    if (quotes_empty_rows_ && has_single_empty_field()) [[unlikely]]
      quote_empty_field();
    terminate_row();
  }

  /// Writes `text` unchanged as a row, or as the end of the open row. For a typed format, `text` is
  /// split into `text` cells if the job reads a table, and is one string otherwise.
  void line(std::string_view text) {
    if (builder_ != nullptr) [[unlikely]]
      return append_line_cells(text);
    text_properties_.has_raw_lines = true;
    buffer_.append(text);
    buffer_.push_back(separator_);
    terminate_row();
  }

  /// Writes the header line of the input table, or a row from RowBatch::lines(). The row is
  /// converted if the output is a `.csv` or `.tsv` file in another dialect; otherwise this is
  /// line().
  void copy_row(std::string_view row) {
    if (source_layout_ != nullptr) [[unlikely]]
      return convert_row(row);
    line(row);
  }

  /// Sets the layout from which copy_row() converts rows. `layout` is borrowed.
  void set_source_layout(const TableLayout& layout);

  /// Makes a row of one empty field `""` instead of an empty line. That is the default for CSV.
  void quote_empty_rows() { quotes_empty_rows_ = true; }

  TextProperties get_text_properties() const { return text_properties_; }

  bool is_in_row() const {
    return builder_ != nullptr ? builder_->has_open_row() || !tail_cell_.empty() : has_open_row();
  }

  /// Ends the open row, if there is one.
  void close_row() {
    if (is_in_row()) end_row();
  }

  /// Passes the buffered rows to the destination.
  void flush();

 private:
  static constexpr std::size_t max_open_row_bytes = 1_MiB;
  static constexpr std::size_t no_column = SIZE_MAX;

  template <class T>
  static constexpr bool is_numeric = (std::is_arithmetic_v<T> && !std::is_same_v<T, char>) ||
                                     std::is_enum_v<T> || std::is_same_v<T, Number>;

  /// The write position in `buffer_`. It is kept in a local variable, because a member would be
  /// reloaded after each store through `char*`.
  struct Cursor {
    template <class T>
    void append(const T& item) {
      if constexpr (std::is_same_v<T, char>) {
        append_text({&item, 1});
      } else if constexpr (std::is_enum_v<T>) {
        append(+std::to_underlying(item));
      } else if constexpr (std::is_arithmetic_v<T>) {
        position = std::to_chars(position, position + Number::max_text_size, +item).ptr;
      } else if constexpr (std::is_same_v<T, Number>) {
        position = item.print(position);
      } else {
        append_text(item);
      }
    }

    void append_text(std::string_view text) {
      if (is_short_loadable(text)) [[likely]] {
        const Bytes16 bytes = load_short(text);
        store(position, bytes);
        special_char_mask |= find_special_chars(bytes, separators) & ((1U << text.size()) - 1);
      } else {
        special_char_mask |= copy_long_text(position, text, separators);
      }
      position += text.size();
    }

    void end_field() { *position++ = separator; }

    char* position;
    char separator;
    Bytes16 separators;
    unsigned special_char_mask = 0;
  };

  template <class T, class Visit>
  static void visit_fields(const T& item, Visit& visit) {
    if constexpr (std::is_convertible_v<const T&, std::string_view> ||
                  !(std::ranges::range<T> || Compound<T>)) {
      visit(item);
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& element : item) visit_fields<std::ranges::range_value_t<T>>(element, visit);
    } else {
      std::apply([&](const auto&... members) { (visit_fields(members, visit), ...); },
                 tie_fields(item));
    }
  }

  template <class T>
  static std::size_t get_max_size(const T& item) {
    if constexpr (is_numeric<T> || std::is_same_v<T, char>) {
      return Number::max_text_size;
    } else {
      static_assert(std::is_convertible_v<T, std::string_view>,
                    "an output field must be a string, a number or an enum");
      return std::string_view(item).size();
    }
  }

  /// Returns a bit for each byte that may require quoting. All bytes up to `\r` are included,
  /// because that takes one comparison.
  static unsigned find_special_chars(Bytes16 bytes, Bytes16 separators) {
    return to_bit_mask((bytes <= '\r') | (bytes == separators) | (bytes == '"'));
  }

  /// Returns nonzero if `text` may require quoting.
  static unsigned copy_long_text(char* destination, std::string_view text, Bytes16 separators);

  Cursor open_cursor(std::size_t size) {
    return {buffer_.prepare_append(size), separator_, separators_};
  }

  /// Each field is followed by a separator. terminate_row() replaces the last one with a newline.
  bool has_open_row() const { return buffer_.view().ends_with(separator_); }

  /// Whether the open row is one empty field, which readers would skip as an empty line.
  bool has_single_empty_field() const {
    const std::string_view text = buffer_.view();
    return has_open_row() && (text.size() == 1 || text[text.size() - 2] == '\n');
  }

  void terminate_row() {
    if (has_open_row()) [[likely]]
      buffer_.truncate(buffer_.size() - 1);
    buffer_.push_back('\n');
    if (buffer_.size() >= flush_size_) [[unlikely]]
      flush();
  }

  /// Converts a numeric field to its cell type. A 64-bit unsigned integer becomes a Number, so that
  /// its column is unsigned only if a value requires that.
  template <class T>
  static auto to_cell(const T& item) {
    if constexpr (std::is_enum_v<T>) {
      return to_cell(+std::to_underlying(item));
    } else if constexpr (std::is_same_v<T, Number> || std::is_same_v<T, float>) {
      return item;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(item);
    } else if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(std::uint64_t)) {
      return Number(item);
    } else {
      return static_cast<std::int64_t>(+item);
    }
  }

  template <class T>
  void append_cell(const T& item) {
    if constexpr (std::is_same_v<T, char>) {
      append_string(DataType::string, {&item, 1});
    } else if constexpr (!is_numeric<T>) {
      append_string(string_type_, item);
    } else if (is_in_tail()) [[unlikely]] {
      append_to_tail(Number(to_cell(item)));
    } else {
      builder_->append_value(to_cell(item));
    }
  }

  template <class... Items>
  void append_concatenation(const Items&... items) {
    if constexpr (sizeof...(Items) == 1) {
      append_cell(items...);
    } else {
      Cursor cursor = open_cursor((get_max_size(items) + ... + 1));
      (cursor.append(items), ...);
      append_string(string_type_, {buffer_.data(), cursor.position});
    }
  }

  bool is_in_tail() const { return builder_->get_open_cell_count() == tail_column_index_; }

  void append_string(DataType type, std::string_view text);
  void append_to_tail(const Number& number);
  void append_line_cells(std::string_view text);
  void write_text_batch(const RecordBatch& batch);
  void write_typed_cell(const Column& column, std::size_t row);
  void end_typed_row();

  void flush_open_row();
  void quote_empty_field();
  void quote_if_needed(std::size_t field_begin);
  bool split_source_row(std::string_view row);
  void convert_row(std::string_view row);

  /// Null for a text format.
  RecordBatchBuilder* builder_ = nullptr;
  Buffer buffer_;
  std::size_t flush_size_ = 0;
  char separator_;
  Bytes16 separators_;
  bool quotes_leading_quotes_;
  bool quotes_empty_rows_;
  TextProperties text_properties_;
  Flush flush_;
  Buffer cell_text_;

  DataType string_type_ = DataType::string;
  /// With ColumnHints::last_takes_rest, the fields from this index on are joined in `tail_cell_`,
  /// each preceded by a tab.
  std::size_t tail_column_index_ = no_column;
  std::string tail_cell_;

  /// Null unless copied rows have to be split into fields.
  const TableLayout* source_layout_ = nullptr;
  std::vector<std::string_view> source_fields_;
  /// Holds the text of one source row or one batch.
  Arena scratch_;
};

}  // namespace millrace
