// The C++ fragments of the manual, each in a runnable context. `-D part=NAME` selects one.
#include <millrace/embed.hpp>

namespace mr = millrace;

namespace {

// clang-format off
struct LongestLine {
  void setup(const mr::Split& split) { file = split.file.name; }
  // NOLINTNEXTLINE(readability-named-parameter)
  void operator()(const mr::Line& line, auto&) { longest = std::max(longest, line.text().size()); }
  void cleanup(auto& emit) { emit(file, longest); }

  std::string_view file;
  std::size_t longest = 0;
};

struct Hit { std::string_view detector; double energy; int layer; };
// clang-format on

void print_hits(const mr::Job& job) {
  job.rows_as<Hit>({"detector", "energy", "layer"})
      .map([](const Hit& hit, auto& emit) { emit(hit.detector, hit.energy, hit.layer); })
      .write();
}

void double_20_times(const mr::Job& job) {
  const auto start = job.lines().map<int, double>([](const mr::Line&, auto& emit) { emit(0, 1); });
  const auto step = [](int key, double value, auto& emit) { emit(key, 2 * value); };
  auto state = start.keep();
  for (int round = 0; round < 20; ++round)
    state = state.map<int, double>(step).reduce(std::plus{}).keep();
  state.write();
}

void count_particles(mr::Job& outer, MPI_Comm communicator) {
  const std::vector<int> particles{3, 14, 15};
  const auto to_bin = [](int particle, auto& emit) { emit(particle / 10, 1); };
  auto counts = mr::run_on(communicator, [&](mr::Job& job) {
    return job.local(particles).map<int, long>(to_bin).reduce(std::plus{}).collect();
  });
  outer.local(counts)
      .map([](const auto& count, auto& emit) { emit(std::get<0>(count), std::get<1>(count)); })
      .write();
}

void count_with_config(mr::Job& outer, MPI_Comm communicator) {
  const auto count_lines = [](mr::Job& job) {
    const auto emit_one = [](const mr::Line&, auto& emit) { emit(0, 1); };
    return job.lines().map<int, int>(emit_one).reduce(std::plus{}).collect().front().second;
  };
  const mr::JobConfig config{.inputs = {"books"}, .memory_bytes = 64UZ << 20};
  const auto line_count = mr::run_on(communicator, count_lines, config);
  const std::vector<int> result{line_count};
  outer.local(result).write();
}

void write_two_outputs(const mr::Job& job) {
  const auto words =
      job.lines().map<std::string_view, std::uint64_t>([](const mr::Line& line, auto& emit) {
        for (const std::string_view word : line.words()) emit(word, 1);
      });
  const auto counts = words.reduce(std::plus{}).keep();
  counts.write();
  counts.filter([](std::string_view, std::uint64_t count) { return count > 2; })
      .write_to("frequent.csv", {"word", "count"});
}

void project_columns(const mr::Job& job) {
  job.row_batches({"detector", "layer"})
      .map(
          [](const mr::RowBatch& batch, auto& emit) { emit.write_batch(batch.get_record_batch()); })
      .write({"detector", "layer"});
}

}  // namespace

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    const auto part = job.param<std::string>("part");
    if (part == "hooks") job.lines().map<std::string_view, std::size_t>(LongestLine{}).write();
    if (part == "hits") print_hits(job);
    if (part == "loop") double_20_times(job);
    if (part == "embedded") count_particles(job, MPI_COMM_WORLD);
    if (part == "config") count_with_config(job, MPI_COMM_WORLD);
    if (part == "outputs") write_two_outputs(job);
    if (part == "projection") project_columns(job);
  });
}
