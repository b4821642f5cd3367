#include "millrace/os/durable_writer.hpp"

namespace millrace {

void DurableWriter::write(std::string_view bytes) {
  constexpr std::size_t block_bytes = DirectWriter::block_bytes;
  while (!direct_writer_ && !bytes.empty()) {
    const std::string_view slice = bytes.substr(0, block_bytes - offset_ % block_bytes);
    file_.write_at(offset_, slice);
    offset_ += slice.size();
    bytes.remove_prefix(slice.size());
    if (offset_ % block_bytes != 0) return;
    start_write_back();
    if (may_start_threads_) direct_writer_ = DirectWriter::open(file_, offset_);
  }
  if (direct_writer_) direct_writer_->write(bytes);
  offset_ += bytes.size();
}

void DurableWriter::finish() {
  if (direct_writer_) direct_writer_->flush();
  direct_writer_.reset();
  file_.sync();
}

void DurableWriter::start_write_back() {
  constexpr std::uint64_t cached_bytes = 16_MiB;
  file_.start_write_back(write_back_offset_, offset_ - write_back_offset_);
  write_back_offset_ = offset_;
  if (write_back_offset_ <= evicted_offset_ + cached_bytes) return;
  file_.release(evicted_offset_, write_back_offset_ - cached_bytes - evicted_offset_);
  evicted_offset_ = write_back_offset_ - cached_bytes;
}

}  // namespace millrace
