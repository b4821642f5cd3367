#include "millrace/formats/text/data_files.hpp"

#include <filesystem>
#include <span>
#include <utility>

#include "millrace/formats/registry.hpp"
#include "millrace/io/codec_detection.hpp"
#include "millrace/io/listing.hpp"
#include "millrace/io/output_directory.hpp"

namespace millrace {
namespace {

bool is_existing_directory(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

void read_decoded_lines(const ByteSource& source,
                        const std::function<void(std::string_view)>& consume) {
  Stream stream = open_decoded(source);
  const std::string_view prefix = stream.peek(signature_size);
  require_text_content(prefix, source.name);
  if (prefix.starts_with(byte_order_mark)) stream.skip(byte_order_mark.size());
  char last_byte = '\n';
  while (!stream.peek(Stream::block_size).empty()) {
    consume(stream.get_buffered());
    last_byte = stream.get_buffered().back();
    stream.skip(stream.get_buffered().size());
  }
  if (last_byte != '\n') consume("\n");
}

void read_data_file(const std::string& path, bool should_decode,
                    const std::function<void(std::string_view)>& consume) {
  const File file = File::open_stream(path);
  const struct stat status = get_file_status(file);
  // Files in /proc report a size of 0.
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return file.read_blocks(consume);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  const FileVersion version = read_file_version(file, status);
  const ByteSource source{path, size, [&](std::uint64_t offset, std::span<char> buffer) {
                            file.read_at(offset, buffer);
                          }};
  const InputFormat* const format = should_decode ? match_magic_number(source) : nullptr;
  if (should_decode && (format == nullptr || format->requires_path())) {
    read_decoded_lines(source, consume);
  } else {
    file.read_blocks(consume);
  }
  verify_file_version(file, version, size);
}

}  // namespace

std::vector<std::string> list_data_files(const std::string& path) {
  if (!is_existing_directory(path)) return {path};
  const Listing listing = list_directory(path);
  std::vector<std::string> paths;
  for (const InputFile file : listing.builder.get_files()) paths.emplace_back(file.path);
  return paths;
}

void read_concatenated(const std::string& path,
                       const std::function<void(std::string_view)>& consume,
                       const std::function<void(const InputFile&)>& begin_file) {
  if (!is_existing_directory(path)) return read_data_file(path, false, consume);
  const bool should_decode = !is_millrace_output(path);
  const Listing listing = list_directory(path);
  for (const InputFile file : listing.builder.get_files()) {
    if (begin_file) begin_file(file);
    read_data_file(std::string(file.path), should_decode, consume);
  }
}

}  // namespace millrace
