// bench_generate INPUT PERCENT DIRECTORY
//
// Writes one of the benchmark's inputs into DIRECTORY, at PERCENT of its full size.
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "generate/inputs.hpp"

int main(int argc, char** argv) try {
  const std::map<std::string_view, void (*)(const bench::Request&)> generators{
      {"distinct", bench::generate_distinct},
      {"filter", bench::generate_filter},
      {"index", bench::generate_index},
      {"join", bench::generate_join},
      {"sort", bench::generate_sort},
      {"urls", bench::generate_urls},
      {"zipf", bench::generate_zipf},
      {"groups100", [](const auto& request) { bench::generate_sales(request, 100); }},
      {"groups1m", [](const auto& request) { bench::generate_sales(request, 1'000'000); }},
      {"groups20m", [](const auto& request) { bench::generate_sales(request, 20'000'000); }},
  };
  if (argc != 4 || !generators.contains(argv[1])) {
    std::fputs("usage: bench_generate INPUT PERCENT DIRECTORY\n", stderr);
    return 2;
  }
  const bench::Request request{.directory = argv[3], .percent = std::stoul(argv[2])};
  if (request.percent < 1 || request.percent > 1000) {
    throw std::out_of_range("PERCENT must be from 1 to 1000");
  }
  std::filesystem::create_directories(request.directory);
  generators.at(argv[1])(request);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_generate: %s\n", error.what());
  return 1;
}
