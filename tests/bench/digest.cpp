// bench_digest DIR [HEADER]
//
// Prints a digest of the lines in DIR/part-* that depends neither on their order nor on how they
// are divided among the parts. HEADER counts only once, since every part may start with it.

#include <cstdint>
#include <exception>
#include <fstream>
#include <functional>
#include <optional>
#include <print>
#include <string>
#include <string_view>
#include <utility>

#include "files.hpp"

namespace bench {
namespace {

class Digest {
 public:
  explicit Digest(std::optional<std::string_view> header) : header_(header) {}

  void add_file(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    for (std::string line; std::getline(file, line);) add_line(line);
    if (!file.eof()) throw_file_error(path);
  }

  void print() const { std::print("{} lines, {} bytes, hash {:016x}\n", lines_, bytes_, hash_); }

 private:
  void add_line(std::string_view line) {
    if (line == header_ && std::exchange(header_seen_, true)) return;
    ++lines_;
    bytes_ += line.size() + 1;
    // A sum, because under exclusive or a repeated line would cancel itself.
    hash_ += std::hash<std::string_view>{}(line);
  }

  std::optional<std::string_view> header_;
  bool header_seen_ = false;
  std::uint64_t lines_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    std::fputs("usage: bench_digest DIR [HEADER]\n", stderr);
    return 2;
  }
  bench::Digest digest(argc == 3 ? std::optional<std::string_view>(argv[2]) : std::nullopt);
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    if (entry.path().filename().string().starts_with("part-")) digest.add_file(entry.path());
  }
  digest.print();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_digest: %s\n", error.what());
  return 1;
}
