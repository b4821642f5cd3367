#include "millrace/formats/csv/layout_inference.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/csv/header_inference.hpp"
#include "millrace/formats/csv/sample_reader.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_preamble_rows = 10;
constexpr std::array common_separators{'\x01', '\t', ',', ';', '|'};

std::size_t count_nonempty_fields(const SampleReader::Fields& fields) {
  return static_cast<std::size_t>(
      std::ranges::count_if(fields, [](auto field) { return !trim_whitespace(field).empty(); }));
}

/// Returns `options` with its unset members taken from the output directory's metadata.
TableOptions apply_recorded_options(TableOptions options, const TableSample& sample) {
  const OutputMetadata& metadata = sample.metadata;
  if (metadata.has_header) options.has_header = options.has_header.value_or(true);
  if (!metadata.is_known || metadata.is_copy) return options;
  options.allows_comments = false;
  if (metadata.is_ambiguous && !options.quoted) {
    throw Error(std::format(
        "{} has both quoted fields and fields that start with a literal quote, which tab-separated "
        "text cannot distinguish; write that output to a .csv file",
        sample.file));
  }
  if (!options.separator) options.separator = metadata.dialect.separator;
  return options;
}

/// Whether `column` is more probably a header name than a column number, as `03` and `2020` are.
bool is_numeric_name(const std::string& column) {
  return !column.starts_with('@') && parse_column_number(column) &&
         ((column.size() > 1 && column.starts_with('0')) || column.size() >= 4);
}

/// The decimal separator of `cell`, if it is a number that can be read in only one way.
std::optional<DecimalSeparator> detect_decimal_separator(std::string_view cell) {
  cell = trim_whitespace(cell);
  const std::size_t index = cell.find_last_of(".,");
  if (index == std::string_view::npos || is_ambiguous_number(cell)) return std::nullopt;
  const bool is_comma = cell[index] == ',';
  std::string ungrouped(cell.substr(0, 64));
  std::erase(ungrouped, is_comma ? '.' : ',');
  if (!SampleReader::is_number(ungrouped)) return std::nullopt;
  return is_comma ? DecimalSeparator::comma : DecimalSeparator::point;
}

/// Tries candidate dialects and header rows on a sample.
class CsvSniffer : SampleReader {
 public:
  /// `sample` has at least one row.
  CsvSniffer(const TableSample& sample, const TableOptions& options)
      : SampleReader(sample, apply_recorded_options(options, sample)), rows_(sample.rows) {
    if (options_.allows_comments) separate_preamble();
  }

  /// Returns nullopt if it is undecidable whether the first row is a header.
  std::optional<TableLayout> infer_layout(std::span<const std::string> columns,
                                          const TableLayout* first_layout) {
    ColumnNames names;
    std::ranges::copy_if(columns, std::back_inserter(names), is_column_name);
    if (rows_.empty()) return make_comment_only_layout();
    if (auto recorded = make_recorded_layout(); recorded && !names.empty()) return recorded;
    if (options_.has_header == false) return make_headerless_layout(0, choose_checked_separator());
    if (!names.empty()) {
      if (auto found = find_header(names)) return found;
      if (auto found = find_unnamed_comment_header()) return found;
      return make_header_layout(0, choose_checked_separator());
    }
    if (auto found = find_header_by_numeric_name(columns)) return found;
    if (auto found = find_unnamed_comment_header()) return found;
    if (!sample_.metadata.is_known) {
      if (auto found = find_header_below_titles()) return found;
    }
    const char separator = choose_checked_separator();
    const std::optional<bool> has_header =
        options_.has_header ? options_.has_header : infer_header(separator, first_layout);
    if (!has_header) return std::nullopt;
    return *has_header ? make_header_layout(0, separator) : make_headerless_layout(0, separator);
  }

  [[noreturn]] void reject_undecided_header() const {
    throw Error(std::format(
        "{}, line {}: cannot decide whether '{:.60}' is a header; pass --header or --no-header",
        sample_.file, rows_.front().line_number, rows_.front().text));
  }

  /// Returns a layout whose header, one of the first rows, contains all `names`. A header whose
  /// rows split evenly is preferred; with any other, RowParser reports the malformed row.
  std::optional<TableLayout> find_header(const ColumnNames& names) {
    const auto has_names = [&](const TableLayout& layout) {
      return std::ranges::all_of(names,
                                 [&](auto& name) { return layout.find_column(name).has_value(); });
    };
    const std::size_t candidates = std::min(rows_.size(), max_preamble_rows + 1);
    for (const bool must_be_even : {true, false}) {
      for (std::size_t row = 0; row < candidates; ++row) {
        for (const char separator : get_candidate_separators()) {
          if (must_be_even && !splits_evenly(rows_.subspan(row), separator)) continue;
          TableLayout layout = make_header_layout(row, separator);
          if (has_names(layout) && are_preamble_rows(rows_.first(row), layout)) return layout;
        }
      }
    }
    for (const Row& comment : preamble_ | std::views::reverse | std::views::take(max_preamble_rows))
      if (auto layout = make_comment_header_layout(comment); layout && has_names(*layout))
        return layout;
    return std::nullopt;
  }

  /// Returns the layout of an output directory whose column names are only in its metadata.
  std::optional<TableLayout> make_recorded_layout() {
    const ColumnNames& names = sample_.metadata.columns;
    if (names.empty() || options_.has_header || rows_.empty()) return std::nullopt;
    TableLayout layout = make_headerless_layout(0, choose_separator());
    layout.set_header(names);
    layout.width = names.size();
    layout.header_line = join_strings(names, "\t");
    return layout;
  }

 private:
  /// Moves the leading comments from `rows_` to `preamble_`. A line such as `#fff` or `#CHROM`,
  /// with no space after the `#`, is a comment only if it does not fit the table below it.
  void separate_preamble() {
    const Rows lines = rows_;
    const auto hash_line_count = static_cast<std::size_t>(
        std::ranges::find_if(lines, [](const Row& row) { return !row.text.starts_with('#'); }) -
        lines.begin());
    if (hash_line_count == 0) return;
    rows_ = lines.subspan(hash_line_count);
    Dialect dialect;
    std::size_t width = 0;
    bool is_even = false;
    if (!rows_.empty()) {
      dialect = infer_dialect(rows_, choose_separator());
      width = split_row(rows_.front(), dialect).size();
      is_even = !find_uneven_line(rows_, dialect);
    }
    const auto is_comment = [&](const Row& line) {
      if (has_comment_syntax(line.text)) return true;
      // A VCF file without records has only `##` lines and a header.
      if (width <= 1) return line.text.starts_with("##") && line.text.contains('=');
      const std::size_t field_count = split_row(line, dialect).size();
      return field_count != width && (is_even || field_count <= 1);
    };
    std::size_t comment_count = hash_line_count;
    while (comment_count > 0 && !is_comment(lines[comment_count - 1])) --comment_count;
    preamble_ = lines.first(comment_count);
    rows_ = lines.subspan(comment_count);
  }

  TableLayout make_comment_only_layout() const {
    TableLayout layout;
    layout.file = sample_.file;
    layout.data_offset = preamble_.back().offset + 1;
    return layout;
  }

  /// The layout whose header is `comment` without its `# `, if that is as wide as the rows.
  std::optional<TableLayout> make_comment_header_layout(const Row& comment) {
    if (rows_.empty() || !has_comment_syntax(comment.text)) return std::nullopt;
    TableLayout layout = make_headerless_layout(0, choose_separator());
    const Row header{.text = comment.text.substr(
                         std::min(comment.text.find_first_not_of("# "), comment.text.size()))};
    const Fields names = split_row(header, layout.dialect);
    if (names.size() != layout.width || count_nonempty_fields(names) == 0) return std::nullopt;
    assign_header(layout, names, comment.text);
    // A sole `# of items,price` is the header, and not a sign that the file has comments.
    if (preamble_.size() == 1) layout.comment_rule = choose_comment_rule(0, layout.dialect, false);
    return layout;
  }

  /// As NumPy writes it: the last comment with text names the columns, and the first row is data.
  std::optional<TableLayout> find_unnamed_comment_header() {
    const auto comment = std::ranges::find_last_if(preamble_, is_text_cell, &Row::text);
    if (comment.empty()) return std::nullopt;
    auto layout = make_comment_header_layout(comment.front());
    if (!layout || !std::ranges::all_of(layout->header, is_text_cell)) return std::nullopt;
    const bool is_data = find_evidence(0, layout->dialect) == HeaderEvidence::data;
    // A Millrace output has no comments other than its header.
    const bool is_recorded = sample_.metadata.is_known && sample_.metadata.has_header;
    return is_data || is_recorded ? layout : std::nullopt;
  }

  std::optional<TableLayout> find_header_by_numeric_name(std::span<const std::string> columns) {
    const auto column = std::ranges::find_if(columns, is_numeric_name);
    if (column == columns.end()) return std::nullopt;
    auto layout = find_header({*column});
    const bool is_name =
        layout && (column->starts_with('0') || parse_column_number(*column) > layout->width);
    return is_name ? layout : std::nullopt;
  }

  /// Finds a header without knowing its names: a row of non-empty text cells, below preamble rows
  /// that fill at most half of the columns, from the left. Without `--header`, it must also be
  /// above numbers.
  std::optional<TableLayout> find_header_below_titles() {
    // A first row with the common field count and two non-empty cells is not a title.
    const char first_separator = choose_separator();
    if (splits_evenly(rows_, first_separator) &&
        count_nonempty_fields(split_row(rows_.front(), infer_dialect(rows_, first_separator))) != 1)
      return std::nullopt;
    for (std::size_t row = 1; row + 1 < rows_.size() && row <= max_preamble_rows; ++row) {
      for (const char separator : get_candidate_separators()) {
        if (separator == Dialect::whitespace || !has_byte(rows_.subspan(row, 1), separator) ||
            !splits_evenly(rows_.subspan(row), separator))
          continue;
        TableLayout layout = make_header_layout(row, separator);
        const auto is_name = [](auto& name) { return !name.empty() && !is_number(name); };
        const auto is_title = [&](const Row& title) {
          return title.text.front() != separator &&
                 2 * count_nonempty_fields(split_row(title, layout.dialect)) <= layout.width;
        };
        if (!std::ranges::all_of(layout.header, is_name) ||
            !std::ranges::all_of(assemble_rows(rows_.first(row), layout.dialect), is_title))
          continue;
        const bool is_confirmed = find_evidence(row, layout.dialect) == HeaderEvidence::header;
        const bool is_padded = split_row(rows_.front(), layout.dialect).size() >= layout.width;
        layout.has_ambiguous_title = is_padded && !is_confirmed;
        if (is_confirmed || (options_.has_header && (!is_padded || layout.width > 2)))
          return layout;
      }
    }
    return std::nullopt;
  }

  HeaderEvidence find_evidence(std::size_t row, Dialect dialect) {
    const std::vector<Row> rows = assemble_rows(rows_.subspan(row), dialect);
    std::vector<Fields> table = split_rows(rows, dialect);
    if (has_row_names(rows, dialect)) table.front().insert(table.front().begin(), "");
    return find_header_evidence(table.front(), std::span(table).subspan(1));
  }

  /// Returns whether the first row is a header, or nullopt if that is undecidable.
  std::optional<bool> infer_header(char separator, const TableLayout* first_layout) {
    if (sample_.metadata.is_known) return false;
    if (first_layout != nullptr && first_layout->header_line == rows_.front().text) return true;
    const HeaderEvidence evidence = find_evidence(0, infer_dialect(rows_, separator));
    const bool is_first_headerless = first_layout != nullptr && first_layout->header.empty();
    if (evidence == HeaderEvidence::header)
      return is_first_headerless ? std::nullopt : std::optional(true);
    if (evidence == HeaderEvidence::data || is_first_headerless) return false;
    const bool is_undecided =
        evidence == HeaderEvidence::numeric_labels || extension_ == TableExtension::csv ||
        (extension_ == TableExtension::tsv && evidence == HeaderEvidence::none);
    return is_undecided ? std::nullopt : std::optional(false);
  }

  /// Throws if the inferred `separator` is ambiguous, or is only the fallback after an uneven row.
  void reject_ambiguous_separator(char separator) {
    if (options_.separator) return;
    if (separator == ',' && splits_evenly(rows_, ';') && has_decimal_commas_only()) {
      throw Error(std::format("{} splits evenly at both commas and semicolons; pass --delimiter",
                              sample_.file));
    }
    if (separator != Dialect::whitespace || extension_ == TableExtension::log) return;
    for (const char candidate : common_separators) {
      const auto first_word_match_count = std::ranges::count_if(
          rows_, [&](const Row& row) { return row.text.find(candidate) < row.text.find(' '); });
      if (2 * static_cast<std::size_t>(first_word_match_count) <= rows_.size()) continue;
      const std::uint64_t uneven_line =
          find_uneven_line(rows_, infer_dialect(rows_, candidate)).value_or(0);
      throw Error(std::format(
          "{}: lines {} and {} have different field counts with the separator {}; correct the "
          "file, or pass --delimiter",
          sample_.file, rows_.front().line_number, uneven_line, get_separator_name(candidate)));
    }
  }

  /// The separators that the options and the extension allow, in order of preference.
  std::vector<char> get_candidate_separators() const {
    if (options_.separator) return {*options_.separator};
    if (extension_ == TableExtension::log) return {Dialect::whitespace};
    if (extension_ == TableExtension::tsv) return {'\t'};
    std::vector<char> candidates(common_separators.begin(), common_separators.end());
    if (!has_byte(rows_, '\x01')) std::erase(candidates, '\x01');
    if (extension_ != TableExtension::csv) candidates.push_back(Dialect::whitespace);
    if (sample_.metadata.is_known && sample_.metadata.has_header &&
        !sample_.metadata.dialect.has_multibyte_separator())
      candidates.insert(candidates.begin(), sample_.metadata.dialect.separator);
    return candidates;
  }

  char choose_separator() {
    const std::vector<char> candidates = get_candidate_separators();
    if (candidates.size() == 1) return candidates.front();
    for (const char separator : candidates)
      if (separator != Dialect::whitespace && splits_evenly(rows_, separator)) return separator;
    if (extension_ == TableExtension::csv) return choose_uneven_csv_separator(candidates);
    const Rows first = rows_.first(std::min(rows_.size(), max_sample_rows));
    if (has_byte(first, '\x01')) return '\x01';
    return has_byte(first, '\t') ? '\t' : Dialect::whitespace;
  }

  /// The candidate that splits the most rows, if that is more than half of them; else a comma.
  char choose_uneven_csv_separator(const std::vector<char>& candidates) {
    const auto count_split_rows = [&](char separator) {
      const Dialect dialect = infer_dialect(rows_, separator);
      const std::vector<Row> rows = assemble_rows(rows_, dialect);
      const auto is_split = [&](const Row& row) { return split_row(row, dialect).size() > 1; };
      const auto row_count = std::ranges::count_if(rows, is_split);
      return 2 * row_count > std::ssize(rows) ? row_count : 0;
    };
    const char separator = std::ranges::max(candidates, {}, count_split_rows);
    return count_split_rows(separator) > count_split_rows(',') ? separator : ',';
  }

  char choose_checked_separator() {
    const char separator = choose_separator();
    reject_ambiguous_separator(separator);
    return separator;
  }

  bool has_decimal_commas_only() {
    return std::ranges::all_of(assemble_rows(rows_, {';', true}), [&](const Row& row) {
      return std::ranges::all_of(split_row(row, {';', true}), [](std::string_view field) {
        return field.find(',') == std::string_view::npos || is_number(field);
      });
    });
  }

  /// In a semicolon file either character may be the decimal separator, so it requires evidence.
  DecimalSeparator infer_decimal_separator(Rows rows, Dialect dialect) {
    if (dialect.separator != ';') return DecimalSeparator::point;
    DecimalSeparator decimal_separator = DecimalSeparator::either;
    for (const Row& row : rows) {
      for (const std::string_view field : split_row(row, dialect)) {
        decimal_separator = detect_decimal_separator(field).value_or(decimal_separator);
        if (decimal_separator == DecimalSeparator::comma) return decimal_separator;
      }
    }
    return decimal_separator;
  }

  bool are_preamble_rows(Rows rows, const TableLayout& layout) {
    const bool is_whitespace_separated = layout.dialect.separator == Dialect::whitespace;
    return std::ranges::all_of(assemble_rows(rows, layout.dialect), [&](const Row& row) {
      const std::size_t nonempty_count = count_nonempty_fields(split_row(row, layout.dialect));
      return is_whitespace_separated ? nonempty_count != layout.width
                                     : nonempty_count < layout.width;
    });
  }

  bool is_first_column_numeric(std::size_t row, Dialect dialect) {
    const std::vector<Row> rows = assemble_rows(rows_.subspan(row), dialect);
    return is_numeric_column(split_rows(Rows(rows).subspan(1), dialect), 0);
  }

  /// A line with comment syntax may be a row only if the first column has text.
  CommentRule choose_comment_rule(std::size_t row, Dialect dialect, bool has_preamble) {
    if (!options_.allows_comments) return CommentRule::none;
    return has_preamble || is_first_column_numeric(row, dialect) ? CommentRule::all
                                                                 : CommentRule::without_separator;
  }

  TableLayout make_headerless_layout(std::size_t row, char separator) {
    TableLayout layout;
    layout.file = sample_.file;
    const Rows lines = rows_.subspan(row);
    layout.dialect = infer_dialect(lines, separator);
    layout.is_quoting_unknown = is_quoting_unknown(lines, separator);
    layout.comment_rule = choose_comment_rule(row, layout.dialect, !preamble_.empty());
    const std::vector<Row> rows = assemble_rows(lines, layout.dialect);
    layout.width = std::max<std::size_t>(split_row(rows.front(), layout.dialect).size(), 1);
    layout.has_literal_quotes =
        !layout.dialect.quoted && has_byte(rows, '"') && std::ranges::any_of(rows, [&](auto& line) {
          return std::ranges::any_of(split_row(line, layout.dialect),
                                     [](std::string_view cell) { return cell.starts_with('"'); });
        });
    layout.decimal_separator =
        options_.decimal_separator.value_or(infer_decimal_separator(rows, layout.dialect));
    if (row != 0 || !preamble_.empty())
      layout.data_offset = layout.preamble_end = rows_[row].offset;
    return layout;
  }

  TableLayout make_header_layout(std::size_t row, char separator) {
    TableLayout layout = make_headerless_layout(row, separator);
    const std::vector<Row> rows = assemble_rows(rows_.subspan(row), layout.dialect);
    Fields names = split_row(rows.front(), layout.dialect);
    names.resize(layout.width);
    layout.has_row_names = has_row_names(rows, layout.dialect);
    if (layout.has_row_names) names.insert(names.begin(), "");
    layout.has_trailing_separator =
        names.size() > 1 &&
        std::ranges::all_of(rows,
                            [&](const Row& line) {
                              const Fields fields = split_row(line, layout.dialect);
                              return fields.size() < names.size() ||
                                     trim_whitespace(fields[names.size() - 1]).empty();
                            }) &&
        trim_whitespace(names.back()).empty();
    if (layout.has_trailing_separator) names.pop_back();
    assign_header(layout, names, rows.front().text);
    // In a single column of text, a repeated header cannot be told from a value.
    layout.skips_repeated_header =
        (!sample_.metadata.is_known &&
         (layout.width > 1 || is_first_column_numeric(row, layout.dialect)));
    layout.data_offset = rows_[row].offset + 1;
    layout.preamble_row_count = row;
    layout.has_quoted_empty_rows = layout.width == 1 && separator == '\t' &&
                                   !layout.dialect.quoted && options_.quoted != false;
    return layout;
  }

  static void assign_header(TableLayout& layout, const Fields& names, const std::string& line) {
    layout.set_header(names | std::views::transform(trim_whitespace) |
                      std::ranges::to<ColumnNames>());
    layout.width = names.size();
    layout.header_line = line;
    layout.skips_repeated_header = true;
  }

  Rows preamble_;
  Rows rows_;
};

}  // namespace

TableLayout infer_csv_layout(const TableSample& sample, std::span<const std::string> columns,
                             const TableOptions& options, const TableLayout* first_layout) {
  if (sample.rows.empty()) {
    const bool is_csv = get_table_extension(sample.file, options) == TableExtension::csv;
    TableLayout empty;
    empty.file = sample.file;
    empty.dialect = {options.separator.value_or(is_csv ? ',' : '\t'), is_csv};
    return empty;
  }
  CsvSniffer sniffer(sample, options);
  std::optional<TableLayout> inferred = sniffer.infer_layout(columns, first_layout);
  if (!inferred) sniffer.reject_undecided_header();
  return *std::move(inferred);
}

bool has_csv_header(const TableSample& sample, std::span<const std::string> columns,
                    const TableOptions& options) {
  if (sample.rows.empty()) {
    return options.has_header.value_or(sample.metadata.has_header ||
                                       std::ranges::any_of(columns, is_column_name));
  }
  const auto inferred = CsvSniffer(sample, options).infer_layout(columns, nullptr);
  return inferred && !inferred->header.empty();
}

bool has_csv_column(const TableSample& sample, const std::string& name,
                    const TableOptions& options) {
  if (sample.rows.empty() || options.has_header == false) return false;
  CsvSniffer sniffer(sample, options);
  if (const auto layout = sniffer.make_recorded_layout())
    return layout->find_column(name).has_value();
  return sniffer.find_header({name}).has_value();
}

}  // namespace millrace
