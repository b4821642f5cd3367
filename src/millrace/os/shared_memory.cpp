#include "millrace/os/shared_memory.hpp"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <format>
#include <thread>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// A multiple of any CPU's page size.
constexpr std::uint64_t alignment = 64_KiB;

struct SegmentHeader {
  XXH128_hash_t id;
  std::uint64_t size;
};

std::uint64_t get_padded_size(std::uint64_t size) { return round_up(size + padding, alignment); }

std::uint64_t get_inode(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

class FileLock {
 public:
  FileLock(const File& file, const std::function<void()>& poll) : file_(file) {
    while (flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK && errno != EINTR) throw_errno("lock", file_.path());
      poll();
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { flock(file_.descriptor(), LOCK_UN); }

 private:
  const File& file_;
};

}  // namespace

// Most systems back shared memory with huge pages only on MADV_COLLAPSE (Linux 6.1).
std::string_view collapse_to_huge_pages(std::span<char> bytes) {
  constexpr int collapse_advice = 25;
  const auto address = std::bit_cast<std::uintptr_t>(bytes.data());
  const std::size_t begin = std::min(round_up(address, huge_page_bytes) - address, bytes.size());
  const std::size_t size = (bytes.size() - begin) / huge_page_bytes * huge_page_bytes;
  // The kernel does not collapse a range that has no page, and a read allocates one.
  for (std::size_t offset = begin; offset < begin + size; offset += huge_page_bytes) {
    [[maybe_unused]] const char byte = *static_cast<const volatile char*>(&bytes[offset]);
  }
  if (size != 0) madvise(bytes.data() + begin, size, collapse_advice);
  return {bytes.data(), bytes.size()};
}

void SharedMemory::SegmentBuilder::append(std::string_view bytes) {
  memory_.file_.write_at(begin_ + size_, bytes);
  size_ += bytes.size();
}

std::span<char> SharedMemory::SegmentBuilder::finish(std::uint64_t zero_count) {
  size_ += zero_count;
  memory_.file_.resize(begin_ + get_padded_size(size_));
  return segment_ = memory_.map(begin_, size_);
}

SharedMemory::SharedMemory() : file_(File::in_memory()) {}

std::optional<SharedMemory> SharedMemory::attach(const Handle& handle) {
  if (get_inode(handle.path) != handle.inode) return std::nullopt;
  return SharedMemory(File::open_for_update(handle.path));
}

SharedMemory::~SharedMemory() {
  for (const std::span<char> mapping : mappings_) munmap(mapping.data(), mapping.size());
}

SharedMemory::Handle SharedMemory::handle() const {
  return {std::format("/proc/{}/fd/{}", getpid(), file_.descriptor()),
          get_inode(std::format("/proc/self/fd/{}", file_.descriptor()))};
}

void SharedMemory::reserve(std::uint64_t size) const { file_.resize(get_padded_size(size)); }

std::span<char> SharedMemory::map_contents(std::uint64_t size) {
  first_segment_offset_ = get_padded_size(size);
  return map(0, size);
}

std::string_view SharedMemory::get_or_build_segment(
    std::string_view id, const std::function<void(SegmentBuilder&)>& build,
    const std::function<void()>& poll) {
  const FileLock lock(file_, poll);
  const XXH128_hash_t id_hash = XXH3_128bits(id.data(), id.size());
  std::uint64_t offset = first_segment_offset_;
  for (SegmentHeader header{}; offset < file_.size();
       offset += alignment + get_padded_size(header.size)) {
    file_.read_at(offset, {std::bit_cast<char*>(&header), sizeof header});
    if (header.size == 0) break;  // Its builder failed: the header is written last.
    if (XXH128_isEqual(header.id, id_hash) != 0)
      return collapse_to_huge_pages(map(offset + alignment, header.size));
  }
  file_.resize(offset);
  SegmentBuilder builder(*this, offset + alignment);
  build(builder);
  file_.write_at(offset, as_bytes_view(SegmentHeader{id_hash, builder.size()}));
  return collapse_to_huge_pages(builder.segment_);
}

std::span<char> SharedMemory::map(std::uint64_t offset, std::uint64_t size) {
  // A huge page requires the address and the file offset to be congruent modulo its size.
  const std::size_t reserved_bytes = get_padded_size(size) + huge_page_bytes;
  void* const reservation =
      mmap(nullptr, reserved_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reservation == MAP_FAILED) throw_errno("map", file_.path());
  char* const data =
      mappings_.emplace_back(static_cast<char*>(reservation), reserved_bytes).data() +
      (offset - std::bit_cast<std::uintptr_t>(reservation)) % huge_page_bytes;
  if (mmap(data, get_padded_size(size), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
           file_.descriptor(), static_cast<off_t>(offset)) == MAP_FAILED)
    throw_errno("map", file_.path());
  madvise(data, get_padded_size(size), MADV_HUGEPAGE);
  return {data, size};
}

}  // namespace millrace
