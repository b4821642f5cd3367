// The tokenization options and the stop words that `wordcount` and `index` share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "commands.hpp"

namespace apps {

/// Returns the tokenization and stop word options, followed by `options`, `--column` and the table
/// options.
inline std::vector<mr::Option> with_word_options(std::vector<mr::Option> options) {
  options.insert(
      options.begin(),
      {{"--stopwords", "FILE", "Omit the words in this file", mr::Option::repeatable},
       {"--fold-case", "", "Treat words that differ only in letter case as equal"},
       {"--words", "unicode", "Split at Unicode word boundaries, and drop punctuation"}});
  options.push_back({"--column", "COL", "Read the text from this column of a table"});
  return mr::with_table_options(std::move(options));
}

inline mr::WordRules parse_word_rules(const mr::Job& job) {
  const std::string words = job.arguments().value("--words").value_or("blanks");
  if (words != "unicode" && words != "blanks")
    throw mr::UsageError("--words must be unicode or blanks, not '" + words + "'");
  return {.folds_case = job.arguments().has("--fold-case"),
          .uses_unicode_breaks = words == "unicode"};
}

/// Returns null if words are only split at whitespace.
inline std::shared_ptr<mr::WordCutter> make_tokenizer(const mr::Job& job) {
  const mr::WordRules rules = parse_word_rules(job);
  return rules == mr::WordRules() ? nullptr : std::make_shared<mr::WordCutter>(rules);
}

/// Returns a flow of (word, 1) for each word of the input's lines.
inline auto read_line_words(const mr::Job& job) {
  return job.lines().map<std::string_view, std::uint64_t>(
      [tokenizer = make_tokenizer(job)](const mr::Line& line, auto& emit) {
        if (tokenizer)
          return line.for_each_word(*tokenizer, [&](std::string_view word) { emit(word, 1); });
        for (const std::string_view word : line.words()) emit(word, 1);
      });
}

/// The cells of one batch as lines of text, so that one scan finds all their words.
struct CellText {
  void assign_cells(std::span<const std::string_view> cells) {
    text.clear_and_shrink();
    cell_ends.clear();
    for (const std::string_view cell : cells) {
      text.append(cell);
      text.push_back('\n');
      cell_ends.push_back(text.size());
    }
    block.assign(text.view(), 0);
  }

  /// Returns the row of `word`, which is a view into `text`.
  std::size_t find_row(std::string_view word) const {
    const auto end = std::ranges::upper_bound(cell_ends, block.get_offset(word));
    return static_cast<std::size_t>(end - cell_ends.begin());
  }

  mr::Buffer text;
  std::vector<std::uint64_t> cell_ends;
  mr::TextBlock block;
};

/// Collective: returns a flow of (word, 1) for each word in `column` of the input.
inline auto read_column_words(const mr::Job& job, const std::string& column) {
  return job.row_batches({column}).map<std::string_view, std::uint64_t>(
      [tokenizer = make_tokenizer(job), cells = std::make_shared<CellText>()](
          const mr::RowBatch& batch, auto& emit) {
        cells->assign_cells(batch.column(0));
        const auto emit_word = [&](std::string_view word) { emit(word, 1); };
        for (std::size_t line = 0; line < cells->block.line_count(); ++line) {
          for (const std::string_view token : cells->block.words(line)) {
            if (!tokenizer) {
              emit_word(token);
            } else if (!tokenizer->cut(token, emit_word)) {
              batch.reject(cells->find_row(token), mr::WordCutter::not_utf8);
            }
          }
        }
      });
}

/// Collective: calls `consume` with a flow of (word, 1) for each word of the input or, with
/// `--column`, of that column. The two flows have separate loops.
void read_word_occurrences(const mr::Job& job, auto consume) {
  if (const auto column = job.arguments().value("--column"))
    return consume(read_column_words(job, *column));
  for (const mr::Option& option : mr::with_table_options({}))
    if (job.arguments().has(option.name)) throw mr::UsageError(option.name + " needs --column");
  consume(read_line_words(job));
}

/// The words of all `--stopwords` files. Jobs remove them after the reduce, so that each distinct
/// word is looked up only once.
class StopWords {
 public:
  /// Collective.
  explicit StopWords(mr::Job& job) {
    for (const std::string& path : job.arguments().values("--stopwords"))
      sets_.push_back(job.broadcast(path).as_word_set(parse_word_rules(job)));
  }

  bool contains(std::string_view word) const {
    return std::ranges::any_of(sets_, [&](const mr::Lookup& set) { return set.contains(word); });
  }

 private:
  std::vector<mr::Lookup> sets_;
};

}  // namespace apps
