// Counts the words that are not in a cached list.
//
//   mpirun stopword_count books/ --cache stop.txt#stopwords -o counts
#include <millrace/millrace.hpp>

namespace mr = millrace;

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    const auto stop = job.cache("stopwords").as_word_set();
    job.lines()
        .map<std::string_view, std::uint64_t>([](const mr::Line& line, auto& emit) {
          for (const std::string_view word : line.words()) emit(word, 1);
        })
        .reduce(std::plus{})  // also the combiner
        .filter([&](std::string_view word, std::uint64_t) { return !stop.contains(word); })
        .write();
  });
}
