// Benchmarks that need no input.
//
//   bench_numbers -D rows=N -o FILE.h5        three columns of numbers as HDF5
//   bench_numbers -D rows=N -D plain=FILE     the same bytes to a plain file, synced as results are
//   bench_numbers -D stages=N                 prints the time of a stage over tiny data

#include <algorithm>
#include <chrono>
#include <format>
#include <millrace/millrace.hpp>
#include <vector>

namespace mr = millrace;

namespace {

struct Range {
  std::int64_t begin;
  std::int64_t end;
};

std::vector<Range> make_ranges(std::int64_t rows) {
  constexpr std::int64_t step = 1 << 17;
  std::vector<Range> ranges;
  for (std::int64_t row = 0; row < rows; row += step)
    ranges.push_back({row, std::min(row + step, rows)});
  return ranges;
}

double compute_cell(std::int64_t row, int column) {
  return static_cast<double>(row) * (column + 0.5);
}

void write_table(const mr::Job& job, std::int64_t rows) {
  const auto make_rows = [](Range range, auto& emit) {
    for (std::int64_t row = range.begin; row < range.end; ++row)
      emit(compute_cell(row, 0), compute_cell(row, 1), compute_cell(row, 2));
  };
  job.source(make_ranges(rows), make_rows).write({"x", "y", "z"});
}

void write_plain(const mr::Job& job, std::int64_t rows, const std::string& path) {
  const mr::File file = mr::File::open_for_writing(path);
  std::vector<double> cells;
  job.source(make_ranges(rows), [](Range range, auto& emit) { emit(range); })
      .for_each([&](Range range) {
        cells.resize(static_cast<std::size_t>(range.end - range.begin));
        for (int column = 0; column < 3; ++column) {
          std::ranges::generate(
              cells, [&, row = range.begin]() mutable { return compute_cell(row++, column); });
          file.write_at(
              static_cast<std::uint64_t>(column * rows + range.begin) * sizeof(double),
              {reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(double)});
        }
      });
  file.sync();
}

void time_stages(mr::Job& job, int stages) {
  const std::vector<int> local_keys{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  auto pairs =
      job.local(local_keys).map<int, double>([](int key, auto& emit) { emit(key, 1); }).keep();
  const auto start = std::chrono::steady_clock::now();
  for (int stage = 0; stage < stages; ++stage) {
    pairs = pairs.map<int, double>([](int key, double n, auto& emit) { emit((key + 1) % 10, n); })
                .reduce(std::plus{})
                .keep();
  }
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - start;
  job.note(std::format("{:.3f} ms a stage", elapsed.count() / stages));
}

void run(mr::Job& job) {
  if (const int stages = job.param("stages", 0); stages > 0) return time_stages(job, stages);
  const auto rows = job.param<std::int64_t>("rows");
  const auto plain = job.param<std::string>("plain", "");
  if (plain.empty()) return write_table(job, rows);
  write_plain(job, rows, plain);
}

}  // namespace

int main(int argc, char** argv) { return mr::run(argc, argv, {{"", "", "", {}, run, false}}); }
