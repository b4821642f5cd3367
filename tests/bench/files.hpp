// Plain file access for the benchmark's programs, which share no code with the runtime under test.
#pragma once

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace bench {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] inline void throw_file_error(const fs::path& path) {
  throw std::system_error(errno, std::generic_category(), path.string());
}

inline File open_file(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (!file) throw_file_error(path);
  return file;
}

inline std::string read_file(const fs::path& path) {
  const File file = open_file(path, "rb");
  std::string text(fs::file_size(path), '\0');
  if (std::fread(text.data(), 1, text.size(), file.get()) != text.size()) throw_file_error(path);
  return text;
}

// A buffered output file. It is complete only after close(), which reports write errors.
class Writer {
 public:
  explicit Writer(fs::path path) : path_(std::move(path)), file_(open_file(path_, "wb")) {}

  // Appends strings, characters and unsigned numbers.
  template <class... Values>
  void write(const Values&... values) {
    (append(values), ...);
  }

  std::uint64_t size() const { return flushed_ + used_; }

  void close() {
    flush();
    if (std::fclose(file_.release()) != 0) throw_file_error(path_);
  }

 private:
  void append(std::string_view text) {
    if (text.empty()) return;
    if (text.size() > buffer_.size() - used_) ensure_capacity(text.size());
    std::memcpy(buffer_.data() + used_, text.data(), text.size());
    used_ += text.size();
  }

  void append(char character) { append(std::string_view(&character, 1)); }

  void append(std::uint64_t number) {
    std::array<char, 20> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
    append(std::string_view(digits.data(), end));
  }

  [[gnu::noinline]] void ensure_capacity(std::size_t bytes) {
    flush();
    if (bytes > buffer_.size()) buffer_.resize(bytes);
  }

  void flush() {
    if (std::fwrite(buffer_.data(), 1, used_, file_.get()) != used_) throw_file_error(path_);
    flushed_ += std::exchange(used_, 0);
  }

  fs::path path_;
  File file_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{256} << 10);
  std::size_t used_ = 0;
  std::uint64_t flushed_ = 0;
};

}  // namespace bench
