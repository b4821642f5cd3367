// The `wordcount` job.
#include <functional>

#include "words.hpp"

namespace apps {
namespace {

struct WordRank {
  mr::Descending<std::uint64_t> count;
  std::string_view word;
};

void write_counts(const auto& occurrences, const StopWords& stop_words,
                  std::optional<std::size_t> top_count) {
  const auto counts =
      occurrences.reduce(std::plus{}).filter([&](std::string_view word, std::uint64_t) {
        return !stop_words.contains(word);
      });
  if (!top_count) return counts.write();
  counts
      .template map<WordRank, mr::Nothing>(
          [](std::string_view word, std::uint64_t count, auto& emit) { emit({{count}, word}, {}); })
      .first(*top_count)
      .map([](const WordRank& rank, mr::Nothing, auto& emit) { emit(rank.word, rank.count); })
      .write();
}

void run_wordcount(mr::Job& job) {
  const auto top_count = job.arguments().value<std::size_t>("--top");
  const StopWords stop_words(job);
  job.name_columns({"word", "count"});
  job.describe_columns({.text_columns = 1});
  read_word_occurrences(
      job, [&](const auto& occurrences) { write_counts(occurrences, stop_words, top_count); });
}

}  // namespace

mr::Command wordcount_command() {
  return {.name = "wordcount",
          .summary = "Count each word",
          .example = "millrace wordcount books/ --stopwords stop.txt --top 20",
          .options = with_word_options({{"--top", "N", "Keep only the N most frequent words"}}),
          .body = run_wordcount};
}

}  // namespace apps
