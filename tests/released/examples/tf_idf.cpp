// Weighs each word of each document: its share of the document's words, times the logarithm of how
// rare it is among documents.
//
//   mpirun tf_idf articles/ -o weights
#include <cmath>
#include <map>
#include <millrace/millrace.hpp>

namespace mr = millrace;

struct Use {
  std::size_t file;
  double share;
};

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    const mr::FileList files = job.inputs();
    mr::WordCutter cutter({.folds_case = true, .uses_unicode_breaks = true});
    job.whole_files()
        .map<std::string_view, Use>([&](const mr::WholeFile& file, auto& emit) {
          std::map<std::string, double> counts;
          double total = 0;
          const bool is_utf8 = cutter.cut(file.bytes(), [&](std::string_view word) {
            ++counts[std::string(word)];
            ++total;
          });
          if (!is_utf8) throw mr::Error(std::string(file.name()) + " is not UTF-8");
          for (const auto& [word, count] : counts)
            emit(word, {file.split().file_index, count / total});
        })
        .group([&](std::string_view word, mr::Values<Use>& values, auto& emit) {
          std::vector<Use> uses;
          for (const Use& use : values) uses.push_back(use);
          const double rarity =
              std::log(static_cast<double>(files.size()) / static_cast<double>(uses.size()));
          for (const auto& [file, share] : uses) emit(word, files[file].name, share * rarity);
        })
        .write({"word", "file", "weight"});
  });
}
