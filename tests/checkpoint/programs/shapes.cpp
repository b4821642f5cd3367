#include "checkpoint/programs/shapes.hpp"

#include <millrace/millrace.hpp>

namespace millrace::test {
namespace {

using Word = std::string_view;

ColumnNames get_header() { return {"key", "value"}; }

/// (word, the length of its line).
auto read_word_pairs(Job& job) {
  Counter& words = job.counter("test", "words");
  return job.lines().map<Word, std::uint64_t>([&](const Line& line, auto& emit) {
    on_item();
    for (const Word word : line.words()) {
      emit(word, line.text().size());
      ++words;
    }
  });
}

/// A number that depends on the order of the values.
std::uint64_t mix_value(std::uint64_t state, std::uint64_t value) {
  return (state * 31 + value) % 1'000'003;
}

auto make_mixing_reducer(Job& job) {
  return [&groups = job.counter("test", "groups")](const auto& key, auto& values, auto& emit) {
    on_item();
    ++groups;
    std::uint64_t mixed = 0;
    for (const std::uint64_t value : values) mixed = mix_value(mixed, value);
    emit(key, mixed);
  };
}

constexpr auto partition_by_length = [](Word word) { return word.size() % 7 * 2; };

constexpr auto forward_pair = [](const auto& key, std::uint64_t value, auto& emit) {
  on_item();
  emit(key, value);
};

void map_only(Job& job) { read_word_pairs(job).write(get_header()); }

void combined(Job& job) {
  read_word_pairs(job).reduce(std::plus{}).map(forward_pair).write(get_header());
}

void sorted(Job& job) { read_word_pairs(job).sorted().map(forward_pair).write(get_header()); }

void two_stages(Job& job) {
  read_word_pairs(job)
      .group<Word, std::uint64_t>(make_mixing_reducer(job))
      .map<std::uint64_t, std::uint64_t>(
          [](Word word, std::uint64_t mixed, auto& emit) { emit(mixed % 11, word.size()); })
      .group(make_mixing_reducer(job))
      .write(get_header());
}

void partitioned(Job& job) {
  read_word_pairs(job)
      .partition_by(14, partition_by_length)
      .group(make_mixing_reducer(job))
      .write(get_header());
}

void with_state(Job& job) {
  read_word_pairs(job)
      .partition_by(14, partition_by_length)
      .group([rank = 0](Word word, auto&, auto& emit) mutable {
        on_item();
        emit(word, ++rank);
      })
      .write(get_header());
}

void each_partition(Job& job) {
  read_word_pairs(job)
      .partition_by(14, partition_by_length)
      .each_partition([](auto& pairs, auto& emit) {
        on_item();
        std::uint64_t mixed = 0;
        for (; !pairs.done(); pairs.advance()) mixed = mix_value(mixed, pairs.value());
        emit(pairs.partition(), mixed);
      })
      .write(get_header());
}

void loop(Job& job) {
  auto state = read_word_pairs(job).keep();
  const auto start = state.map<Word, std::uint64_t>(forward_pair).keep();
  for (int iteration = 0; iteration < 3; ++iteration) {
    const std::uint64_t groups = job.total(job.counter("test", "groups"));
    std::uint64_t offset = groups;
    for (const auto& [word, value] : state.first(3).collect()) offset = mix_value(offset, value);
    const auto table = job.broadcast(state.group(make_mixing_reducer(job)), get_header());
    offset = mix_value(offset, table->bytes().size());
    state = state.group<Word, std::uint64_t>(make_mixing_reducer(job))
                .followed_by(start)
                .map<Word, std::uint64_t>([&](Word word, std::uint64_t value, auto& emit) {
                  on_item();
                  emit(word, mix_value(offset, value));
                })
                .keep();
  }
  state.write(get_header());
}

/// The flow that for_each() reads is freed before later phases are checkpointed.
void counted_first(Job& job) {
  std::uint64_t local_sum = 0;
  job.source(
         std::vector{1, 2, 3}, [](int number, auto& emit) { emit(number); }, "1")
      .keep<int>()
      .map([](int number, auto& emit) { emit(2 * number); })
      .keep<int>()
      .for_each([&](int number) { local_sum += static_cast<std::uint64_t>(number); });
  const std::uint64_t total = job.total(local_sum);
  read_word_pairs(job)
      .map([&](Word word, std::uint64_t value, auto& emit) { emit(word, value + total); })
      .write(get_header());
}

void summarized(Job& job) {
  read_word_pairs(job)
      .map([](Word word, std::uint64_t value, auto& emit) {
        const Number number(value);
        const std::span<const Number> column(&number, 1);
        emit(std::span<const Word>(&word, 1), NumberColumns(&column, 1));
      })
      .summarize({{Measure::sum, 0}})
      .map([](Word word, std::span<const Number> results, auto& emit) {
        on_item();
        emit(word, results[0]);
      })
      .write(get_header());
}

}  // namespace

const std::vector<Command>& get_job_shapes() {
  const auto make_command = [](const char* name, void (*body)(Job&)) {
    return Command{name, "", "", {}, body};
  };
  static const std::vector<Command> commands{make_command("map_only", map_only),
                                             make_command("combined", combined),
                                             make_command("sorted", sorted),
                                             make_command("two_stages", two_stages),
                                             make_command("partitioned", partitioned),
                                             make_command("with_state", with_state),
                                             make_command("partitions", each_partition),
                                             make_command("loop", loop),
                                             make_command("counted", counted_first),
                                             make_command("summarized", summarized)};
  return commands;
}

}  // namespace millrace::test
