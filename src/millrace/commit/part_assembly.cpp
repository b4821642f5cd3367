// An NFS client writes entire pages, so two clients that write parts of one page overwrite each
// other's bytes (nfs(5)). Part files are therefore divided into aligned blocks, and each block is
// written only by the rank whose fragment contains the block's first byte.
#include "millrace/commit/part_assembly.hpp"

#include <algorithm>
#include <list>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "millrace/os/durable_writer.hpp"

namespace millrace {
namespace {

constexpr std::size_t copy_block_bytes = 256_KiB;
/// A multiple of the page size of every node: 64 KiB is the largest on arm64 and POWER.
constexpr std::uint64_t write_alignment = 64_KiB;

std::size_t find_containing_index(std::span<const std::uint64_t> ends, std::uint64_t offset) {
  return static_cast<std::size_t>(std::ranges::upper_bound(ends, offset) - ends.begin());
}

/// Reads the concatenation of all ranks' fragments from their files in `directory`.
class FragmentReader {
 public:
  FragmentReader(Communicator& communicator, std::filesystem::path directory,
                 std::span<const FileFragment> fragments)
      : communicator_(communicator), directory_(std::move(directory)), fragments_(fragments) {
    ends_.reserve(fragments.size());
    std::uint64_t end = 0;
    for (const FileFragment& fragment : fragments) ends_.push_back(end += fragment.size);
  }

  /// Copies the bytes in [begin, end) to `writer`.
  void copy_range(std::uint64_t begin, std::uint64_t end, DurableWriter& writer) const {
    std::string buffer;
    while (begin < end) {
      const std::size_t index = find_containing_index(ends_, begin);
      const FileFragment& fragment = fragments_[index];
      const std::uint64_t fragment_begin = ends_[index] - fragment.size;
      const File file = File::open(directory_ / fragment.file);
      for (const std::uint64_t limit = std::min(end, ends_[index]); begin < limit;
           begin += buffer.size()) {
        buffer.resize(std::min<std::uint64_t>(copy_block_bytes, limit - begin));
        file.read_at(fragment.file_offset + (begin - fragment_begin), buffer);
        writer.write(buffer);
        communicator_.poll();
      }
    }
  }

 private:
  Communicator& communicator_;
  std::filesystem::path directory_;
  std::span<const FileFragment> fragments_;
  std::vector<std::uint64_t> ends_;
};

/// Collective: makes each rank's fragments readable by the others. Closing a writable descriptor
/// flushes the file on NFS and, unlike fsync, costs nothing on a local disk.
void flush_fragments(Communicator& communicator, const std::filesystem::path& directory,
                     std::span<const FileFragment> fragments) {
  std::set<std::string> unsynced_files;
  for (const FileFragment& fragment : fragments)
    if (fragment.rank == communicator.rank() && !fragment.is_complete_file)
      unsynced_files.insert(fragment.file);
  for (const std::string& file : unsynced_files) File::open_for_update(directory / file).close();
  communicator.barrier();
}

/// Writes byte ranges of part files. Adjacent ranges share a writer. Small files are synced in
/// groups, so that one commit of the file system's journal covers many.
class PartWriter {
 public:
  /// Returns the writer for the bytes [begin, end) of the file at `path`.
  DurableWriter& open_range(const std::filesystem::path& path, std::uint64_t begin,
                            std::uint64_t end) {
    if (path != path_ || begin != end_) {
      // The writer of a large file has the buffers of a DirectWriter.
      if (end_ >= DirectWriter::block_bytes || writers_.size() == max_open_file_count) finish();
      if (!writers_.empty()) File::open(path_).start_write_back(0, end_);
      writers_.emplace_back(path, begin, Communicator::allows_threads());
      path_ = path;
    }
    end_ = end;
    return writers_.back();
  }

  void finish() {
    for (DurableWriter& writer : writers_) writer.finish();
    writers_.clear();
  }

 private:
  static constexpr std::size_t max_open_file_count = 32;

  /// Each but the last is of a small file whose write-back has started.
  std::list<DurableWriter> writers_;
  /// Of the last writer.
  std::filesystem::path path_;
  std::uint64_t end_ = 0;
};

}  // namespace

PartPlan gather_part_plan(
    Communicator& communicator, const std::vector<FileFragment>& local_fragments,
    const std::function<std::vector<std::uint64_t>(std::span<const FileFragment>)>& choose_ends) {
  const auto fragments_by_rank = communicator.gather(local_fragments);
  return communicator.from_root([&] {
    auto sorted = fragments_by_rank | std::views::join | std::ranges::to<std::vector>();
    std::ranges::sort(sorted, {}, &FileFragment::order);
    auto ends = choose_ends(sorted);
    for (FileFragment& fragment : sorted) fragment.row_ends.clear();
    return PartPlan{std::move(sorted), std::move(ends)};
  });
}

void assemble_parts(Communicator& communicator, const OutputCommitter& committer,
                    const std::filesystem::path& directory, std::span<const FileFragment> fragments,
                    const PartLayout& layout) {
  const std::vector<std::uint64_t>& part_ends = layout.part_ends;
  const std::string_view header = layout.part_header;
  const auto get_part_path = [&](std::size_t part) {
    if (layout.part_directories == nullptr) return committer.get_part_path(part, layout.extension);
    return committer.get_part_path(0, layout.extension, (*layout.part_directories)[part]);
  };
  const auto get_part_begin = [&](std::size_t part) { return part == 0 ? 0 : part_ends[part - 1]; };
  for (std::size_t part = 0; communicator.is_root() && part < part_ends.size(); ++part) {
    if (layout.part_directories != nullptr)
      std::filesystem::create_directories(get_part_path(part).parent_path());
    if (layout.empty_part_content && get_part_begin(part) == part_ends[part])
      write_synced_file(get_part_path(part), *layout.empty_part_content);
  }
  flush_fragments(communicator, directory, fragments);

  const FragmentReader reader(communicator, directory, fragments);
  PartWriter part_writer;
  std::uint64_t fragment_end = 0;
  for (const FileFragment& fragment : fragments) {
    const std::uint64_t fragment_begin = std::exchange(fragment_end, fragment_end + fragment.size);
    if (fragment.rank != communicator.rank()) continue;
    for (std::uint64_t begin = fragment_begin, size = 0; begin < fragment_end; begin += size) {
      const std::size_t part = find_containing_index(part_ends, begin);
      const std::uint64_t part_begin = get_part_begin(part);
      const std::uint64_t part_size = header.size() + part_ends[part] - part_begin;
      size = std::min(part_ends[part], fragment_end) - begin;
      if (fragment.is_complete_file && size == fragment.size && size == part_size) {
        link_or_copy(directory / fragment.file, get_part_path(part));
        continue;
      }
      // The header is written with the first fragment of its part.
      const auto to_aligned_offset = [&](std::uint64_t offset) -> std::uint64_t {
        if (offset == part_begin) return 0;
        return std::min(round_up(header.size() + offset - part_begin, write_alignment), part_size);
      };
      const std::uint64_t file_begin = to_aligned_offset(begin);
      const std::uint64_t file_end = to_aligned_offset(begin + size);
      if (file_begin == file_end) continue;
      DurableWriter& writer = part_writer.open_range(get_part_path(part), file_begin, file_end);
      if (file_begin == 0) writer.write(header);
      reader.copy_range(part_begin + (file_begin == 0 ? 0 : file_begin - header.size()),
                        part_begin + file_end - header.size(), writer);
    }
  }
  part_writer.finish();
}

}  // namespace millrace
