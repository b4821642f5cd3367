// All ranks write the cells of a fixed size at their file offsets. Variable-length strings are
// stored in HDF5's heaps, so they are streamed to rank 0.
//
// An NFS client writes back entire pages, and sees the writes of other clients only if it opens the
// file after they were flushed. So each page has one writer, and each step starts by opening the
// file and ends by flushing it.
#include "millrace/formats/hdf5/dataset_writer.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>

#include "millrace/formats/hdf5/spilled_column_reader.hpp"
#include "millrace/os/file.hpp"

namespace millrace::hdf5 {
namespace {

constexpr std::size_t slab_bytes = 4_MiB;
/// Older slabs have reached the disk, and are evicted from the page cache.
constexpr std::size_t cached_slab_count = 4;
constexpr std::size_t strings_per_slab = 4096;

void fill_slab(SpilledColumnReader& reader, const OutputColumn& column, std::size_t row_count,
               const AlignedBuffer& slab) {
  if (column.type != DataType::string)
    return reader.read_numbers(column.type, slab.data(), row_count, column.fill_bits);
  std::memset(slab.data(), 0, row_count * column.cell_size);
  for (std::size_t row = 0; row < row_count; ++row)
    reader.read_text().copy(slab.data() + row * column.cell_size, column.cell_size);
}

/// Writes this rank's cells of the datasets whose cells have a fixed size. A rank writes the pages
/// that are entirely within one of its fragments, and sends the remaining bytes to rank 0.
class FixedColumnWriter {
 public:
  /// Collective. Borrows `rows`.
  FixedColumnWriter(Communicator& communicator, const std::string& path, const OutputRows& rows)
      : communicator_(communicator),
        rows_(rows),
        page_size_(
            std::ranges::max(communicator.all_gather(static_cast<std::uint64_t>(getpagesize())))),
        file_(File::open_for_update(path)) {}

  /// Collective.
  void write_column(const OutputColumn& column, std::size_t column_index) {
    std::uint64_t offset = column.file_offset;
    for (const FragmentLocation& location : rows_.locations) {
      if (location.rank == communicator_.rank()) {
        reader_.seek(rows_.local_fragments[location.index].buffers, column_index);
        write_fragment(column, offset, location.size);
      }
      offset += location.size * column.cell_size;
      // All ranks compute the same bound, and so agree on when to gather.
      if (location.rank != 0)
        max_pending_bytes_ +=
            std::min(location.size * column.cell_size, 2 * page_size_) + 2 * sizeof(PartialPage);
      if (max_pending_bytes_ >= slab_bytes) gather_partial_pages();
    }
  }

  /// Collective.
  void finish() {
    gather_partial_pages();
    file_.sync();
  }

 private:
  /// Part of a page, which rank 0 writes.
  struct PartialPage {
    std::uint64_t offset = 0;
    std::string bytes;
  };

  void write_fragment(const OutputColumn& column, std::uint64_t begin, std::uint64_t row_count) {
    const std::uint64_t end = begin + row_count * column.cell_size;
    const std::uint64_t exclusive_begin =
        communicator_.is_root() ? begin : round_up(begin, page_size_);
    const std::uint64_t exclusive_end = communicator_.is_root() ? end : end - end % page_size_;
    const std::uint64_t step = slab_bytes / column.cell_size * column.cell_size;
    for (std::uint64_t offset = begin; offset < end; offset += step) {
      const std::uint64_t slab_end = std::min(offset + step, end);
      fill_slab(reader_, column, (slab_end - offset) / column.cell_size, slab_);
      const std::string_view slab(slab_.data(), slab_end - offset);
      const std::uint64_t write_begin = std::clamp(exclusive_begin, offset, slab_end);
      const std::uint64_t write_end = std::clamp(exclusive_end, write_begin, slab_end);
      add_partial_page(offset, slab.substr(0, write_begin - offset));
      write_exclusive(write_begin, slab.substr(write_begin - offset, write_end - write_begin));
      add_partial_page(write_end, slab.substr(write_end - offset));
      communicator_.poll();
    }
  }

  void write_exclusive(std::uint64_t offset, std::string_view bytes) {
    file_.write_at(offset, bytes);
    if (bytes.size() < min_write_back_bytes) return;
    file_.start_write_back(offset, bytes.size());
    cached_ranges_.emplace_back(offset, bytes.size());
    if (cached_ranges_.size() <= cached_slab_count) return;
    file_.release(cached_ranges_.front().first, cached_ranges_.front().second);
    cached_ranges_.pop_front();
  }

  void add_partial_page(std::uint64_t offset, std::string_view bytes) {
    if (!bytes.empty()) partial_pages_.push_back({offset, std::string(bytes)});
  }

  void gather_partial_pages() {
    for (const auto& partial_pages : communicator_.gather(partial_pages_))
      for (const PartialPage& page : partial_pages) file_.write_at(page.offset, page.bytes);
    partial_pages_.clear();
    max_pending_bytes_ = 0;
  }

  static constexpr std::size_t min_write_back_bytes = 256_KiB;

  Communicator& communicator_;
  const OutputRows& rows_;
  /// The largest page size of any rank.
  std::uint64_t page_size_;
  File file_;
  SpilledColumnReader reader_;
  AlignedBuffer slab_{slab_bytes};
  /// The offset and size of the latest large writes.
  std::deque<std::pair<std::uint64_t, std::uint64_t>> cached_ranges_;
  std::vector<PartialPage> partial_pages_;
  /// An upper bound of the memory of all ranks' `partial_pages_`.
  std::uint64_t max_pending_bytes_ = 0;
};

/// Writes a stream of zero-terminated strings to a dataset. Slab boundaries, and therefore the
/// bytes of the file, do not depend on how the stream is split into messages.
class VariableStringWriter {
 public:
  VariableStringWriter(hid_t file, const OutputColumn& column)
      : dataset_(H5Dopen2(file, column.name.c_str(), H5P_DEFAULT), write_action),
        type_(column.create_type()) {}

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t size = std::min(bytes.find('\0'), bytes.size() - 1) + 1;
      pending_.append(bytes.substr(0, size));
      bytes.remove_prefix(size);
      if (pending_.view().back() != '\0') return;
      if (++row_count_ == strings_per_slab || pending_.size() >= slab_bytes) write_slab();
    }
  }

  void finish() {
    write_slab();
    // Closing the dataset cannot report a failure.
    check(H5Dflush(dataset_), write_action);
  }

 private:
  void write_slab() {
    if (row_count_ == 0) return;
    std::vector<const char*> strings;
    for (std::size_t offset = 0; offset < pending_.size();
         offset = pending_.view().find('\0', offset) + 1)
      strings.push_back(pending_.data() + offset);
    const Id file_space(H5Dget_space(dataset_));
    const Id memory_space(H5Screate_simple(1, &row_count_, nullptr));
    check(H5Sselect_hyperslab(file_space, H5S_SELECT_SET, &first_row_, nullptr, &row_count_,
                              nullptr));
    check(H5Dwrite(dataset_, type_, memory_space, file_space, H5P_DEFAULT,
                   static_cast<const void*>(strings.data())),
          write_action);
    first_row_ += std::exchange(row_count_, 0);
    pending_.clear();
  }

  Id dataset_;
  Id type_;
  /// The range of rows in `pending_`.
  hsize_t first_row_ = 0;
  hsize_t row_count_ = 0;
  Buffer pending_;
};

/// Collective. `file` is significant on rank 0 only.
void write_variable_column(Communicator& communicator, hid_t file, const OutputColumn& column,
                           std::size_t column_index, const OutputRows& rows) {
  SpilledColumnReader reader;
  std::optional<VariableStringWriter> writer;
  if (communicator.is_root()) writer.emplace(file, column);
  for (const FragmentLocation& location : rows.locations) {
    std::uint64_t remaining_count = location.rank == communicator.rank() ? location.size : 0;
    if (remaining_count != 0)
      reader.seek(rows.local_fragments[location.index].buffers, column_index);
    while (communicator.all_reduce_sum(remaining_count) != 0) {
      std::vector<std::string> messages(static_cast<std::size_t>(communicator.size()));
      std::string& root_message = messages.front();
      for (; remaining_count != 0 && root_message.size() < slab_bytes; --remaining_count)
        (root_message += reader.read_text()) += '\0';
      for (const std::string& strings : communicator.exchange(messages))
        if (writer) writer->append(strings);
    }
  }
  if (writer) writer->finish();
}

}  // namespace

void write_datasets(Communicator& communicator, const std::string& path,
                    std::span<const OutputColumn> columns, const OutputRows& rows) {
  {
    FixedColumnWriter writer(communicator, path, rows);
    for (std::size_t index = 0; index < columns.size(); ++index)
      if (!columns[index].has_variable_length()) writer.write_column(columns[index], index);
    writer.finish();
  }
  if (std::ranges::none_of(columns, &OutputColumn::has_variable_length)) return;
  communicator.barrier();
  const Id file = communicator.is_root() ? open_for_update(path) : Id();
  for (std::size_t index = 0; index < columns.size(); ++index)
    if (columns[index].has_variable_length())
      write_variable_column(communicator, file, columns[index], index, rows);
  if (communicator.is_root()) flush_file(file);
}

}  // namespace millrace::hdf5
