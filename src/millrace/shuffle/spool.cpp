#include "millrace/shuffle/spool.hpp"

#include "millrace/shuffle/shuffle_context.hpp"

namespace millrace::detail {

SpoolStorage::SpoolStorage(ShuffleContext& shuffle_context)
    : shuffle_context_(&shuffle_context),
      block_bytes_(16 * shuffle_context.spill_pool.page_bytes()) {}

void SpoolStorage::append_block(std::string_view block) {
  if (!spill_buffer_) spill_buffer_ = std::make_shared<SpillBuffer>(shuffle_context_->spill_pool);
  spill_buffer_->append(as_bytes_view(block.size()));
  spill_buffer_->append(block);
  size_ = spill_buffer_->size();
  shuffle_context_->poll();
}

void SpoolStorage::seal() { spill_buffer_->seal(); }

std::string_view SpoolStorage::read_block(std::uint64_t& offset) {
  shuffle_context_->poll();
  const auto size = load<std::size_t>(read_bytes(offset, sizeof(std::size_t)).data());
  return read_bytes(offset, size);
}

std::string_view SpoolStorage::read_bytes(std::uint64_t& offset, std::size_t size) {
  char* const destination = read_buffer_.prepare_append(size);
  spill_buffer_->read(std::exchange(offset, offset + size), {destination, size});
  return {destination, size};
}

}  // namespace millrace::detail
