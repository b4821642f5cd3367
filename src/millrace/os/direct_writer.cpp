#include "millrace/os/direct_writer.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <cerrno>

namespace millrace {

std::unique_ptr<DirectWriter> DirectWriter::open(const File& file, std::uint64_t offset) {
  constexpr long xfs_magic = 0x58465342;  // Older headers lack it.
  struct statfs status{};
  if (fstatfs(file.descriptor(), &status) != 0 ||
      (status.f_type != EXT4_SUPER_MAGIC && status.f_type != xfs_magic))
    return nullptr;
  std::optional<File> direct_file = file.reopen_direct();
  return direct_file ? std::make_unique<DirectWriter>(file, std::move(*direct_file), offset)
                     : nullptr;
}

DirectWriter::DirectWriter(const File& file, File direct_file, std::uint64_t offset)
    : file_(file), direct_file_(std::move(direct_file)), offset_(offset) {
  const std::span<char> buffer = memory_.reserve_huge_pages(blocks_.size() * block_bytes);
  for (std::size_t i = 0; i < blocks_.size(); ++i) blocks_[i].bytes = &buffer[i * block_bytes];
}

DirectWriter::~DirectWriter() {
  for (Block& block : blocks_) wait_for_write(block);
}

void DirectWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    Block& block = get_current_block();
    complete_write(block);
    const std::size_t filled_bytes = offset_ % block_bytes;
    const std::size_t count = bytes.copy(block.bytes + filled_bytes, block_bytes - filled_bytes);
    bytes.remove_prefix(count);
    offset_ += count;
    if (filled_bytes + count == block_bytes) submit_write(block, offset_ - block_bytes);
  }
}

void DirectWriter::flush() {
  for (Block& block : blocks_) complete_write(block);
  const std::size_t filled_bytes = offset_ % block_bytes;
  file_.write_at(offset_ - filled_bytes, {get_current_block().bytes, filled_bytes});
}

void DirectWriter::submit_write(Block& block, std::uint64_t offset) {
  aiocb& request = *block.request = {};
  request.aio_fildes = direct_file_.descriptor();
  request.aio_offset = static_cast<off_t>(offset);
  request.aio_buf = block.bytes;
  request.aio_nbytes = block_bytes;
  request.aio_sigevent.sigev_notify = SIGEV_NONE;
  block.is_in_flight = aio_write(&request) == 0;
  if (!block.is_in_flight) file_.write_at(offset, {block.bytes, block_bytes});
}

bool DirectWriter::wait_for_write(Block& block) {
  if (!std::exchange(block.is_in_flight, false)) return true;
  const aiocb* const request = block.request.get();
  while (aio_error(request) == EINPROGRESS) aio_suspend(&request, 1, nullptr);
  return aio_return(block.request.get()) == static_cast<ssize_t>(block_bytes);
}

// A buffered write either completes a short direct write, or throws with the cause of its failure.
void DirectWriter::complete_write(Block& block) {
  if (wait_for_write(block)) return;
  file_.write_at(static_cast<std::uint64_t>(block.request->aio_offset), {block.bytes, block_bytes});
}

}  // namespace millrace
