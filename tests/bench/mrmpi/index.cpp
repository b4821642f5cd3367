// One task for each file, counted in the mapper, so that a single shuffle is enough.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "mrmpi/engine.hpp"
#include "mrmpi/jobs.hpp"
#include "mrmpi/text.hpp"

namespace bench {
namespace {

struct Posting {
  std::uint32_t file;  // its index in name order
  std::uint32_t count;
};

}  // namespace

void run_index(const fs::path& directory, Writer& out) {
  std::vector<std::string> names;
  std::uint64_t total_bytes = 0;
  for (const auto& entry : fs::directory_iterator(directory)) {
    names.push_back(entry.path().filename());
    total_bytes += entry.file_size();
  }
  std::ranges::sort(names);

  MapReduce engine(MPI_COMM_WORLD);
  set_page_size(engine, 2 * total_bytes / get_rank_count());
  engine.mapstyle = 1;  // assign the files round-robin

  boost::unordered_flat_map<std::string_view, std::uint32_t> counts;
  map_tasks(engine, names.size(), [&](std::size_t file, KeyValue& pairs) {
    const std::string text = read_file(directory / names[file]);
    for_each_word(text, [&](std::string_view word) { ++counts[word]; });
    for (const auto& [word, count] : counts) {
      emit(pairs, word, Posting{.file = static_cast<std::uint32_t>(file), .count = count});
    }
    counts.clear();
  });

  reduce_by_key<Posting>(engine, [&](std::string_view word, std::span<Posting> postings) {
    std::ranges::sort(postings, [](Posting left, Posting right) { return left.file < right.file; });
    out.write(word);
    for (const Posting posting : postings) {
      out.write('\t', names[posting.file], "-->", std::uint64_t{posting.count});
    }
    out.write('\n');
  });
}

}  // namespace bench
