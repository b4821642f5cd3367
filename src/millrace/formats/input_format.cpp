#include "millrace/formats/input_format.hpp"

#include <format>

#include "millrace/formats/text/block_reader.hpp"

namespace millrace {

void ScanOptions::reject_line(const ByteSource& source, std::uint64_t offset,
                              std::string_view reason) const {
  if (table_options.error_policy == ErrorPolicy::fail) {
    millrace::reject_line(
        source, offset,
        std::format("{} (--on-error skip omits malformed rows, and --rejects FILE lists them)",
                    reason));
  }
  if (record_skipped_line) record_skipped_line(offset, reason);
}

Schema InputFormat::discover_schema(const InputFile& file, const ByteSource& source,
                                    std::uint64_t /*begin*/, std::uint64_t /*end*/,
                                    const ScanOptions& options) const {
  return inspect_file(file, source, options.table_options).schema;
}

std::optional<Field> InputFormat::merge_fields(const Field& first, const Field& second) const {
  return unify_fields(first, second);
}

}  // namespace millrace
