#include "streaming/record_reader.hpp"

#include <algorithm>

namespace apps::streaming {
namespace {

std::string read_range(const mr::ByteSource& source, std::uint64_t begin, std::uint64_t end) {
  std::string bytes(std::min(end, source.size) - begin, '\0');
  source.read_at(begin, bytes);
  return bytes;
}

/// Returns the greatest offset up to `position` that is not inside an occurrence of `delimiter`. A
/// search from there finds the same occurrences as one from offset 0, even if they can overlap, as
/// with two LFs.
std::uint64_t find_search_start(std::string_view delimiter, const mr::ByteSource& source,
                                std::uint64_t position) {
  const std::size_t max_overlap = delimiter.size() - 1;
  while (true) {
    const std::uint64_t begin = position - std::min<std::uint64_t>(position, max_overlap);
    const std::size_t found = read_range(source, begin, position + max_overlap).find(delimiter);
    if (found == std::string::npos) return position;
    position = begin + found;
  }
}

}  // namespace

void RecordReader::open(const InputSplit& split) {
  verify_input_file(split);
  stream_.reset();
  const mr::File& file = file_.emplace(mr::File::open(split.path));
  source_ = {split.path, split.file_size,
             [&file](std::uint64_t offset, std::span<char> to) { file.read_at(offset, to); }};
  format_.delimiter.empty() ? open_lines(split) : open_delimited(split);
}

bool RecordReader::read_batch() {
  records_.clear();
  return format_.delimiter.empty() ? read_lines() : read_delimited();
}

std::optional<std::string_view> RecordReader::get_raw_lines() const {
  if (!format_.delimiter.empty() || format_.kind == InputFormat::key_value ||
      size() != block_->line_count() || block_->text().find('\r') != std::string_view::npos)
    return std::nullopt;
  return block_->text();
}

std::optional<InputRange> RecordReader::get_file_range() const {
  const auto lines = get_raw_lines();
  if (!lines || mr::has_compressed_extension(source_.name) ||
      block_->line_offset(0) + lines->size() > source_.size)
    return std::nullopt;
  return InputRange{.file = &*file_, .offset = block_->line_offset(0), .size = lines->size()};
}

Pair RecordReader::operator[](std::size_t i) {
  const auto [offset, text] =
      uses_block_lines() ? Record{block_->line_offset(i), block_->line(i)} : records_[i];
  if (format_.kind == InputFormat::key_value) return format_.key_value_framing.split_line(text);
  offset_text_ = std::to_string(offset == first_record_offset_ ? 0 : offset);
  return {offset_text_, text};
}

void RecordReader::open_lines(const InputSplit& split) {
  const std::size_t bom_size = mr::byte_order_mark.size();
  const bool starts_in_bom =
      split.start < bom_size && read_range(source_, 0, bom_size) == mr::byte_order_mark;
  const auto get_next_offset = [&](std::uint64_t position) {
    return std::min(std::max<std::uint64_t>(position, starts_in_bom ? bom_size : 0) + 1,
                    source_.size);
  };
  lines_.open(source_, split.is_first ? 0 : get_next_offset(split.start),
              get_next_offset(split.start + split.length));
  first_record_offset_ = split.is_first ? lines_.position() : 0;
}

bool RecordReader::read_lines() {
  block_ = lines_.next();
  if (block_ == nullptr) return false;
  for (std::size_t i = 0; !uses_block_lines() && i < block_->line_count(); ++i) {
    add_record({block_->line_offset(i), block_->line(i)},
               std::min(block_->line_offset(i + 1), lines_.size()));
  }
  return true;
}

void RecordReader::open_delimited(const InputSplit& split) {
  start_ = split.start;
  end_ = mr::has_compressed_extension(split.path) ? UINT64_MAX : split.start + split.length;
  is_in_split_ = split.is_first;
  pending_.clear();
  consumed_size_ = first_record_offset_ = 0;
  if (split.is_first) {
    stream_ = mr::open_decoded(source_, mr::CodecDetection::by_name);
    if (stream_->peek(mr::byte_order_mark.size()).starts_with(mr::byte_order_mark))
      stream_->skip(first_record_offset_ = mr::byte_order_mark.size());
    pending_offset_ = first_record_offset_;
  } else {
    pending_offset_ = find_search_start(format_.delimiter, source_, start_);
    stream_.emplace(source_, pending_offset_);
  }
}

bool RecordReader::read_delimited() {
  if (!stream_) return false;
  const std::string& delimiter = format_.delimiter;
  pending_.erase(0, consumed_size_);
  pending_offset_ += std::exchange(consumed_size_, 0);
  std::size_t search_offset = pending_.size() - std::min(pending_.size(), delimiter.size() - 1);
  const std::string_view new_bytes = stream_->peek(mr::Stream::block_size);
  const bool is_at_end = new_bytes.empty();
  pending_ += new_bytes;
  stream_->skip(new_bytes.size());
  mr::check_record_size(search_offset, "a record of " + source_.name);

  const auto add_up_to = [&](std::size_t end, std::size_t next) {
    if (is_in_split_)
      add_record(
          {pending_offset_ + consumed_size_, {&pending_[consumed_size_], end - consumed_size_}},
          pending_offset_ + next);
    consumed_size_ = search_offset = next;
  };
  for (std::size_t found = 0;
       (found = pending_.find(delimiter, search_offset)) != std::string::npos;) {
    add_up_to(found, found + delimiter.size());
    is_in_split_ = pending_offset_ + found >= start_;
    if (pending_offset_ + found >= end_) {
      stream_.reset();
      return true;
    }
  }
  if (is_at_end && consumed_size_ != pending_.size()) add_up_to(pending_.size(), pending_.size());
  if (is_at_end || (!is_in_split_ && pending_offset_ + search_offset >= end_)) stream_.reset();
  return true;
}

void RecordReader::add_record(Record record, std::uint64_t next_offset) {
  if (!format_.record_size_limit || next_offset - record.offset < *format_.record_size_limit)
    records_.push_back(record);
}

}  // namespace apps::streaming
