#include "millrace/runtime/input/split_reader.hpp"

#include "millrace/formats/registry.hpp"
#include "millrace/io/codec_detection.hpp"
#include "millrace/mpi/communicator.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Beyond this size, a file's decoded size is checked before more of it is buffered.
constexpr std::size_t max_unchecked_file_bytes = 16_MiB;

void check_decoded_size(const SplitReader& reader) {
  if (!is_encoded(reader.source)) return check_record_size(reader.source.size, reader.source.name);
  for (Stream stream = open_decoded(reader.source); !stream.peek(1).empty();
       reader.communicator.poll()) {
    stream.skip(1_MiB);
    check_record_size(stream.position(), reader.source.name);
  }
}

}  // namespace

void SplitReader::open_lines() const {
  require_text_format(split.file);
  block_reader.open(source, split.begin, split.end);
}

TextBlock* SplitReader::read_block() {
  communicator.poll();
  TextBlock* const block = block_reader.next();
  if (block != nullptr) line_count += block->line_count();
  return block;
}

void WholeFile::read_file(const SplitReader& reader) {
  // A file that only its magic number identifies as a table can be read as bytes.
  if (match_path(reader.split.file.path) != nullptr) require_text_format(reader.split.file);
  split_ = &reader.split;
  buffer_.clear();
  Stream stream = open_decoded(reader.source);
  bool is_size_checked = false;
  for (std::size_t read_size = 1; read_size != 0; reader.communicator.poll()) {
    if (buffer_.size() > max_unchecked_file_bytes && !std::exchange(is_size_checked, true))
      check_decoded_size(reader);
    char* const destination = buffer_.prepare_append(Stream::block_size);
    read_size = stream.read({destination, Stream::block_size});
    buffer_.commit_append(destination + read_size);
  }
  bytes_ = buffer_.view();
  if (bytes_.starts_with(byte_order_mark)) bytes_.remove_prefix(byte_order_mark.size());
}

}  // namespace millrace
