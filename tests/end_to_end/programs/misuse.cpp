// Must not compile. Each mistake has a comment with the text that its compiler error must contain.
#include <millrace/millrace.hpp>

namespace mr = millrace;

template <class Key, class Value>
auto make_pairs(const mr::Job& job) {
  return job.lines().map<Key, Value>([](const mr::Line&, auto& emit) { emit({}, {}); });
}

struct MapperWithHook {
  void setup(const mr::Split&) {}
  void operator()(int, int, auto&) {}
};

void misuse_api(const mr::Job& job) {
  const auto numbers = make_pairs<int, int>(job);
  const auto partitioned = numbers.partition_by(2, [](int key) { return key % 2; });

  // Error: an output field must be a string, a number or an enum
  job.lines().map([](const mr::Line& line, auto& emit) { emit(line); }).write();

  // Error: string concatenation depends on the order
  make_pairs<int, std::string>(job).reduce(std::plus{}).write();

  // Error: use std::string in the value
  make_pairs<int, std::string_view>(job).reduce([](auto a, auto) { return a; }).write();

  // Error: only a function before the first shuffle can have them
  numbers.reduce(std::plus{}).map(MapperWithHook{}).write();

  // Error: reduce_per_split() cannot follow a shuffle
  numbers.reduce(std::plus{}).reduce_per_split(std::plus{}).map([](auto&&...) {}).write();

  // Error: call filter() before partition_by()
  partitioned.filter([](int, int) { return true; }).write();

  // Error: first() gives one part
  partitioned.first(1).write();
}
