// An inverted index in two stages: count per word and file, then gather per word.
//
//   mpirun two_stage_index books/ -o index
#include <millrace/millrace.hpp>

namespace mr = millrace;

struct Posting {
  std::size_t file;
  std::uint64_t count;
};

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    // With a split for each file, one rank sees all of it and the first stage needs no shuffle.
    const auto counts =
        job.lines(mr::Splitting::by_file)
            .map<std::string_view, std::uint64_t>([](const mr::Line& line, auto& emit) {
              for (const std::string_view word : line.words()) emit(word, 1);
            })
            .reduce_per_split(std::plus{});

    const mr::FileList files = job.inputs();
    counts
        .map<std::string_view, Posting>(
            [](const mr::Split& file, std::string_view word, std::uint64_t count, auto& emit) {
              emit(word, {file.file_index, count});
            })
        .group([&](std::string_view word, auto& postings, mr::RowWriter& out) {
          out.field(word);
          for (const auto& [file, count] : postings) out.field(files[file].name, "-->", count);
          out.end_row();
        })
        .write();
  });
}
