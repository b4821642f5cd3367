// One output of a job, from its first row to its commit.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/commit/output_committer.hpp"
#include "millrace/formats/output_format.hpp"
#include "millrace/formats/row_writer.hpp"
#include "millrace/runtime/output/added_files.hpp"
#include "millrace/runtime/output/fragment_sequence.hpp"

namespace millrace {

struct OutputOptions {
  /// Without it, the output is standard output.
  std::optional<std::string> path;
  bool overwrite = false;
  std::optional<std::size_t> parts;
  Compression compression = Compression::none;
  std::optional<std::string> format_name{};
  std::vector<std::string> partition_columns{};
  /// Whether the process writes nothing but the result to standard output.
  bool owns_standard_output = false;
  /// Whether `path` is a tab-separated file, rather than a directory, if no format has its
  /// extension.
  bool is_always_file = false;
};

/// What the outputs of a job have in common.
struct OutputEnvironment {
  Communicator& communicator;
  ShuffleContext& shuffle_context;
  StateRegistry& state_registry;
  RowDescription rows{};
};

/// Connects an OutputFormat, the FragmentSequence that this rank writes in it, and the
/// OutputCommitter. No part of the output is visible before it is committed.
class Output final : public SegmentSink {
 public:
  /// Collective. `index` is 0 for the default output. For any other, `default_output` is that one.
  /// Borrows `environment` and `default_output`.
  Output(OutputEnvironment& environment, OutputOptions options, std::size_t index = 0,
         const Output* default_output = nullptr);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  const OutputOptions& get_options() const { return options_; }

  /// Null for standard output.
  OutputCommitter* get_committer() const { return committer_.get(); }
  /// Null for standard output.
  const StagingDirectory* get_staging_directory() const {
    return committer_ ? &committer_->get_staging_directory() : nullptr;
  }

  /// On all ranks, before open(): makes each of `part_count` segments a part file.
  void set_part_options(std::size_t part_count, const PartOptions& options);
  /// After set_part_options(): discards the rows of the open segment.
  void restart_fragment();
  /// Copies the file at `path` into the output directory, as `name`.
  void add_file(const std::string& path, const std::string& name);

  /// On all ranks, at most once. With `partition_count`, segment `i` becomes part `i`.
  RowWriter& open(std::optional<std::size_t> partition_count);
  /// Collective. The rows so far, which only rank 0 may write, are the header.
  void end_header() { fragments_->end_header(); }

  void begin_segment(SegmentId segment) override { fragments_->begin_segment(segment); }
  void end_segment() override { fragments_->end_segment(); }
  bool is_at_safepoint() const override { return !has_atomic_segments_; }

  /// After the last segment: frees the write buffers. close() does so too.
  void end_rows() { fragments_->end_rows(); }

  /// Collective. Completes the output in the staging directory.
  void close();
  /// Valid after close().
  const OutputSummary& get_summary() const { return summary_; }

  /// On rank 0, after close().
  void write_provenance(const Provenance& provenance) const {
    format_->write_provenance(provenance);
  }

  /// Collective, after close(), for an output without a committer.
  void print_rows() const;

 private:
  OutputEnvironment& environment_;
  OutputOptions options_;
  OutputContext context_;
  std::unique_ptr<OutputCommitter> committer_;
  std::unique_ptr<OutputFormat> format_;
  std::optional<FragmentSequence> fragments_;
  std::optional<AddedFiles> added_files_;
  bool has_atomic_segments_ = false;
  OutputSummary summary_;
};

}  // namespace millrace
