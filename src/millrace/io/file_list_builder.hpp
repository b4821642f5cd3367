// Writes the encoding that FileList reads.
#pragma once

#include "millrace/io/input_file.hpp"
#include "millrace/os/file.hpp"

namespace millrace {

/// Encodes each file as it is added, because there may be millions.
class FileListBuilder {
 public:
  /// Copies the strings of `file`, which must not point into this list.
  void add_file(const InputFile& file, const FileVersion& version = {});
  void set_measurement(std::size_t index, std::uint64_t size, bool is_splittable,
                       std::uint8_t format_id, const FileVersion& version);

  /// The list and its files are valid until the next add_file().
  FileList get_files() const {
    return {entries_.data(), entries_.size() / sizeof(FileList::Entry), strings_.data()};
  }

  void write_to(const File& output) const;

 private:
  Buffer entries_;
  Buffer strings_;
};

}  // namespace millrace
