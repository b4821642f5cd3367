// Compresses, stages and assembles an output whose fragments can be concatenated as bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/commit/part_plan.hpp"
#include "millrace/formats/compressor.hpp"
#include "millrace/formats/output_format.hpp"
#include "millrace/os/durable_writer.hpp"
#include "millrace/os/file.hpp"

namespace millrace {

/// The storage behind a line-oriented OutputFormat. It always has an open fragment.
///
/// If part boundaries are free or equal segment boundaries, each fragment is written to a separate
/// file, which becomes a part by a hard link. Otherwise a rank appends its fragments to one file,
/// and they are copied once their offsets are known. For standard output they are kept in a spill
/// buffer. A fragment that an earlier attempt left open is copied and never appended to, because a
/// rank of that attempt may still be writing.
class ByteStreamOutput {
 public:
  /// Borrows `context`.
  explicit ByteStreamOutput(OutputContext& context);

  /// Implements RowWriter::Flush.
  std::size_t write_block(std::string_view bytes, bool ends_row);

  /// Declares the bytes so far to be the header. Each attempt writes it again, so it is removed
  /// from a restored fragment.
  void end_header() { header_size_ = fragment_size_; }

  /// On all ranks, instead of writing a header: makes `bytes` the start of each part.
  void set_part_header(std::string_view bytes) { part_header_ = compressor_.compress_block(bytes); }

  /// `format_metadata` is stored with the fragment, for get_format_metadata().
  Fragment close_fragment(std::string format_metadata);
  Fragment get_snapshot(std::string format_metadata) const;
  static std::string get_format_metadata(const Fragment& fragment);

  void sync_fragments();

  /// Collective. Writes the part files, and returns the size of the output.
  std::uint64_t finish_output(std::span<const Fragment> fragments);

 private:
  Fragment describe_fragment(std::string format_metadata, bool is_complete_file) const;

  OutputContext& context_;
  bool has_file_per_fragment_;
  Compressor compressor_;
  std::string part_header_;

  // One of these three receives the bytes. `file_name_` names the first or the second.
  std::optional<DurableWriter> fragment_file_;
  std::optional<File> rank_file_;
  std::shared_ptr<SpillBuffer> spill_buffer_;
  std::string file_name_;
  /// Of all fragments of this rank.
  std::uint64_t total_size_ = 0;

  // Of the open fragment.
  std::uint64_t fragment_size_ = 0;
  std::uint64_t header_size_ = 0;
  std::vector<std::uint64_t> row_ends_;
};

}  // namespace millrace
