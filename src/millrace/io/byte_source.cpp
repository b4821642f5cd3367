#include "millrace/io/byte_source.hpp"

#include <memory>

namespace millrace {

ByteSource make_memory_source(std::string name, std::string_view bytes) {
  return {std::move(name), bytes.size(), [bytes](std::uint64_t offset, std::span<char> buffer) {
            bytes.copy(buffer.data(), buffer.size(), offset);
          }};
}

ByteSource make_file_source(File file, std::string name, std::uint64_t size) {
  return make_file_source(std::make_shared<const File>(std::move(file)), std::move(name), size);
}

ByteSource make_file_source(std::shared_ptr<const File> file, std::string name,
                            std::uint64_t size) {
  return {std::move(name), size,
          [file = std::move(file)](std::uint64_t offset, std::span<char> buffer) {
            file->read_at(offset, buffer);
          }};
}

ByteSource make_file_source(const std::string& path) {
  File file = File::open(path);
  const std::uint64_t size = file.size();
  return make_file_source(std::move(file), path, size);
}

}  // namespace millrace
