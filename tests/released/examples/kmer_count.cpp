// Counts the k-mers in FASTQ files, which may be compressed.
//
//   mpirun kmer_count reads/ -D k=21 -o kmers
#include <millrace/millrace.hpp>

namespace mr = millrace;

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    const auto k = job.param<std::size_t>("k", 21);
    if (k == 0) throw mr::UsageError("k must be at least 1");
    job.records(4)
        .map<std::string_view, std::uint64_t>([k](const mr::Record& read, auto& emit) {
          if (!read[0].starts_with('@') || !read[2].starts_with('+'))
            read.reject("this is not a FASTQ record of four lines");
          const std::string_view bases = read[1];
          // An N is a base that the sequencer could not tell.
          for (std::size_t end = 1, known = 0; end <= bases.size(); ++end) {
            known = bases[end - 1] == 'N' ? 0 : known + 1;
            if (known >= k) emit(bases.substr(end - k, k), 1);
          }
        })
        .reduce(std::plus{})
        .write();
  });
}
