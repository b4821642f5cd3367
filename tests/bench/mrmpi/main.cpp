// The MR-MPI peer. Each rank writes OUT/part-RANK.

#include <exception>
#include <format>
#include <print>
#include <stdexcept>

#include "mrmpi/engine.hpp"
#include "mrmpi/jobs.hpp"

namespace bench {
namespace {

constexpr const char* usage =
    "expected: wordcount TEXT STOPWORDS OUT | index DIRECTORY OUT | join LOGINS USERS SEXES OUT | "
    "filter RECORDS KEYS OUT";

void run_job(std::string_view job, std::span<const std::string> inputs, Writer& out) {
  if (job == "wordcount" && inputs.size() == 2) return run_wordcount(inputs[0], inputs[1], out);
  if (job == "index" && inputs.size() == 1) return run_index(inputs[0], out);
  if (job == "join" && inputs.size() == 3) return run_join(inputs[0], inputs[1], inputs[2], out);
  if (job == "filter" && inputs.size() == 2) return run_filter(inputs[0], inputs[1], out);
  throw std::invalid_argument(usage);
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3) throw std::invalid_argument(usage);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const fs::path directory = arguments.back();
  fs::create_directories(directory);

  Writer out(directory / std::format("part-{}", rank));
  run_job(arguments.front(), std::span(arguments).subspan(1, arguments.size() - 2), out);
  out.close();

  // A spill means that the peer is badly tuned, which would bias the comparison.
  if (MapReduce::wsize > 0) {
    std::print(stderr, "bench_mrmpi: warning: rank {} spilled {} bytes\n", rank, MapReduce::wsize);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_mrmpi: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return 0;
}
