#include <algorithm>
#include <numeric>

#include "millrace/io/file_list_builder.hpp"

namespace millrace {

FileList::FileList(std::string_view encoded)
    : entries_(encoded.data() + sizeof(std::uint64_t)),
      size_(load<std::uint64_t>(encoded.data())),
      strings_(entries_ + size_ * sizeof(Entry)) {}

std::vector<std::size_t> sort_indexes_by_name(FileList files) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  const auto name = [&](std::size_t index) { return files[index].name; };
  if (!std::ranges::is_sorted(order, {}, name)) std::ranges::stable_sort(order, {}, name);
  return order;
}

void FileListBuilder::add_file(const InputFile& file, const FileVersion& version) {
  constexpr std::uint64_t offset_mask = UINT64_MAX >> 10;
  entries_.append(
      as_bytes_view(FileList::Entry{file.size, strings_.size() & offset_mask, file.format_id,
                                    file.is_stream, file.is_splittable, version}));
  const std::string_view after_path = file.path.ends_with(file.name) ? "" : file.name;
  for (const std::string_view text : {file.first_part, file.path, file.name, after_path})
    encode<EncodingMode::unordered>(strings_, text.size());
  for (const std::string_view text : {file.first_part, file.path, after_path})
    strings_.append(text);
}

void FileListBuilder::set_measurement(std::size_t index, std::uint64_t size, bool is_splittable,
                                      std::uint8_t format_id, const FileVersion& version) {
  FileList::Entry& entry = std::bit_cast<FileList::Entry*>(entries_.data())[index];
  entry.size = size;
  entry.format_id = format_id;
  entry.version = version;
  entry.is_splittable = is_splittable;
}

void FileListBuilder::write_to(const File& output) const {
  output.write(as_bytes_view(std::uint64_t{get_files().size()}));
  output.write(entries_.view());
  output.write(strings_.view());
}

}  // namespace millrace
