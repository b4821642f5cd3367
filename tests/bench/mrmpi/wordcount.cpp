// Counts in the mapper's own hash table, which is faster than MR-MPI's combiner, compress().
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory_resource>
#include <numeric>

#include "mrmpi/engine.hpp"
#include "mrmpi/jobs.hpp"
#include "mrmpi/text.hpp"

namespace bench {

void run_wordcount(const std::string& text_path, const std::string& stopwords_path, Writer& out) {
  constexpr std::uint64_t pair_overhead = 20;  // two sizes, the count and padding
  std::pmr::monotonic_buffer_resource arena;
  boost::unordered_flat_map<std::string_view, std::uint64_t> counts;
  std::uint64_t pair_bytes = 0;

  for_each_chunk(text_path, [&](std::string_view chunk) {
    for_each_word(chunk, [&](std::string_view word) {
      if (const auto entry = counts.find(word); entry != counts.end()) {
        ++entry->second;
        return;
      }
      auto* copy = static_cast<char*>(arena.allocate(word.size(), 1));
      counts.emplace(std::string_view(copy, word.copy(copy, word.size())), 1);
      pair_bytes += word.size() + pair_overhead;
    });
  });
  // Dropping the stop words afterwards saves a look-up for each token.
  for_each_word(read_file(stopwords_path), [&](std::string_view word) { counts.erase(word); });

  MapReduce engine(MPI_COMM_WORLD);
  set_page_size(engine, 2 * pair_bytes);
  map_tasks(engine, get_rank_count(), [&](std::size_t, KeyValue& pairs) {
    for (const auto& [word, count] : counts) emit(pairs, word, count);
  });
  reduce_by_key<std::uint64_t>(engine, [&](std::string_view word, std::span<std::uint64_t> parts) {
    out.write(word, '\t', std::reduce(parts.begin(), parts.end()), '\n');
  });
}

}  // namespace bench
