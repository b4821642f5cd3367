// The `index` job.
#include <boost/container/static_vector.hpp>
#include <functional>

#include "words.hpp"

namespace apps {
namespace {

struct Posting {
  std::size_t file_index;
  std::uint64_t count;
};

/// Prefetches file names in batches, because a long file list does not fit in the CPU cache.
void write_postings(mr::Values<Posting>& postings, const mr::FileList& files, mr::RowWriter& out) {
  constexpr std::size_t batch_size = 32;
  for (auto next = postings.begin(); next != postings.end();) {
    boost::container::static_vector<Posting, batch_size> totals;
    while (next != postings.end() && totals.size() < batch_size) {
      // A large file has a posting from each of its splits, and they are consecutive.
      Posting total = *next;
      while (++next != postings.end() && next->file_index == total.file_index)
        total.count += next->count;
      totals.push_back(total);
    }
    for (const Posting& total : totals) files.prefetch(total.file_index);
    for (const Posting& total : totals) out.field(files[total.file_index].name, "-->", total.count);
  }
}

void write_index(const auto& occurrences, const StopWords& stop_words, const mr::FileList& files) {
  occurrences.reduce_per_split(std::plus{})
      .template map<std::string_view, Posting>(
          [](const mr::Split& split, std::string_view word, std::uint64_t count, auto& emit) {
            emit(word, {split.file_index, count});
          })
      .group([&](std::string_view word, mr::Values<Posting>& postings, mr::RowWriter& out) {
        if (stop_words.contains(word)) return;
        out.field(word);
        write_postings(postings, files, out);
        out.end_row();
      })
      .write();
}

void run_index(mr::Job& job) {
  job.describe_columns({.names = {"word", "files"}, .last_takes_rest = true});
  const StopWords stop_words(job);
  job.sort_inputs_by_name();
  read_word_occurrences(
      job, [&](const auto& occurrences) { write_index(occurrences, stop_words, job.inputs()); });
}

}  // namespace

mr::Command index_command() {
  return {.name = "index",
          .summary = "List the files that contain each word, with occurrence counts",
          .example = "millrace index books/ -o index",
          .options = with_word_options({}),
          .body = run_index};
}

}  // namespace apps
