// Computes TF-IDF: the frequency of each word in each document, times the logarithm of the word's
// inverse document frequency.
//
//   mpirun tf_idf articles/ -o weights
#include <cmath>
#include <map>
#include <millrace/millrace.hpp>

namespace mr = millrace;

struct TermFrequency {
  std::size_t file_index;
  double frequency;
};

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    const mr::FileList files = job.inputs();
    mr::WordCutter tokenizer({.folds_case = true, .uses_unicode_breaks = true});
    job.whole_files()
        .map<std::string_view, TermFrequency>([&](const mr::WholeFile& file, auto& emit) {
          std::map<std::string, double> counts;
          double word_count = 0;
          const bool is_utf8 = tokenizer.cut(file.bytes(), [&](std::string_view word) {
            ++counts[std::string(word)];
            ++word_count;
          });
          if (!is_utf8) throw mr::Error(std::string(file.name()) + " is not UTF-8");
          for (const auto& [word, count] : counts)
            emit(word, {file.split().file_index, count / word_count});
        })
        .group([&](std::string_view word, mr::Values<TermFrequency>& values, auto& emit) {
          std::vector<TermFrequency> terms;
          for (const TermFrequency& term : values) terms.push_back(term);
          const double idf =
              std::log(static_cast<double>(files.size()) / static_cast<double>(terms.size()));
          for (const auto& [file_index, frequency] : terms)
            emit(word, files[file_index].name, frequency * idf);
        })
        .write({"word", "file", "weight"});
  });
}
