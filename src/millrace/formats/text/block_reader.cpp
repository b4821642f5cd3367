#include "millrace/formats/text/block_reader.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <format>

#include "millrace/formats/csv/quotes.hpp"
#include "millrace/formats/registry.hpp"
#include "millrace/io/codec_detection.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/limits.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// The initial read beyond a split's end, which usually completes its last line.
constexpr std::uint64_t overshoot_bytes = 1_KiB;
/// A line longer than this is measured before more of it is buffered.
constexpr std::size_t long_line_bytes = 4_MiB;

}  // namespace

void BlockReader::open(const ByteSource& source, std::uint64_t begin, std::uint64_t end,
                       Dialect dialect) {
  source_ = &source;
  dialect_ = dialect;
  truncation_handler_ = nullptr;
  decoded_.reset();
  lookahead_stream_.reset();
  size_ = source.size;
  offset_ = begin <= byte_order_mark.size() ? 0 : begin - 1;
  end_ = end;
  buffer_.clear();
  block_bytes_ = 0;
  if (begin <= byte_order_mark.size()) skip_signature(begin);
  if (offset_ < begin) skip_to_line_start();
}

void BlockReader::skip_to(std::uint64_t offset) {
  while (offset_ < std::min(offset, size_)) {
    if (buffer_.size() == 0) read_more();
    discard_bytes(std::min<std::uint64_t>(buffer_.size(), offset - offset_));
  }
}

TextBlock* BlockReader::next() {
  discard_bytes(std::exchange(block_bytes_, 0));
  if (offset_ >= end_) return nullptr;
  const auto assign_block = [&](std::size_t size) {
    block_.assign(buffer_.view().substr(0, size), offset_, dialect_);
    block_bytes_ = block_.text().size();
  };
  assign_block(read_complete_lines());
  if (block_bytes_ != 0) return &block_;
  if (truncation_handler_ && offset_ + buffer_.size() >= size_ &&
      find_line_end(0) == buffer_.size()) {
    truncation_handler_(offset_);
    discard_bytes(buffer_.size());
    return nullptr;
  }
  assign_block(read_multiline_row());
  return &block_;
}

/// Reads until the buffer starts with complete lines, and returns their size.
std::size_t BlockReader::read_complete_lines() {
  std::optional<std::size_t> size = find_block_size(0);
  while (!size) {
    if (buffer_.size() > long_line_bytes) check_long_line();
    // The last byte is searched again, since it may be the CR of a CRLF.
    const std::size_t searched = std::max<std::size_t>(buffer_.size(), 1) - 1;
    read_more();
    size = find_block_size(searched);
  }
  // A row over the limit must reach read_multiline_row(), whatever the read boundaries are.
  return dialect_.quoted && *size > max_multiline_row_size ? *find_line_end(0) : *size;
}

/// Reads to the end of a row whose first line ends inside quotes, and returns its size.
std::size_t BlockReader::read_multiline_row() {
  std::size_t size = 0;
  for (bool is_inside = true; is_inside;) {
    std::optional<std::size_t> end = find_line_end(size);
    while (!end && buffer_.size() <= max_multiline_row_size) {
      if (offset_ + buffer_.size() >= size_)
        reject_line(*source_, offset_, "a quoted field is not closed");
      read_more();
      end = find_line_end(size);
    }
    if (!end || *end > max_multiline_row_size) {
      reject_line(
          *source_, offset_,
          "a quoted field is not closed within 4 MiB, the limit for a row of several lines");
    }
    const std::string_view line = buffer_.view().substr(size, *end - size);
    is_inside = find_open_quote(line, dialect_, size != 0).has_value();
    size = *end;
  }
  return size;
}

/// Appends an LF to text that does not end with one.
void BlockReader::read_more() {
  const std::uint64_t read_offset = offset_ + buffer_.size();
  if (read_offset >= size_) return;
  std::size_t count = std::min<std::uint64_t>(std::min(read_bytes_, max_multiline_row_size / 2),
                                              size_ - read_offset);
  if (read_offset < end_ && end_ - read_offset < count)
    count = std::min(count, end_ - read_offset + overshoot_bytes);
  char* const destination = buffer_.prepare_append(count);
  if (decoded_) {
    count = decoded_->read({destination, count});
    if (decoded_->peek(1).empty()) end_ = size_ = read_offset + count;
  } else {
    source_->read_at(read_offset, {destination, count});
  }
  buffer_.commit_append(destination + count);
  if (read_offset + count == size_ && destination[count - 1] != '\n') buffer_.push_back('\n');
}

/// Throws if the line that fills the buffer exceeds the size limit, without buffering more of it.
void BlockReader::check_long_line() {
  const std::uint64_t read_offset = offset_ + buffer_.size() - 1;
  if (lookahead_stream_ && lookahead_stream_->position() > offset_) return;
  if (!decoded_) lookahead_stream_.emplace(*source_, read_offset);
  if (!lookahead_stream_) lookahead_stream_ = open_decoded(*source_, detection_);
  lookahead_stream_->skip(read_offset - lookahead_stream_->position());
  for (bool is_open = true; is_open;) {
    const std::string_view text = lookahead_stream_->peek(Stream::block_size);
    const std::size_t size = std::min(find_byte(text, '\n'), find_byte(text, '\r'));
    is_open = size != 0 && size == text.size();
    lookahead_stream_->skip(size);
    if (lookahead_stream_->position() - offset_ > max_record_size)
      check_record_size(lookahead_stream_->position() - offset_, describe_line(*source_, offset_));
  }
}

void BlockReader::discard_bytes(std::size_t count) {
  std::copy(buffer_.data() + count, buffer_.data() + buffer_.size(), buffer_.data());
  buffer_.truncate(buffer_.size() - count);
  offset_ += count;
}

/// Moves to the first line or, if that starts before `begin`, to the byte before `begin`.
void BlockReader::skip_signature(std::uint64_t begin) {
  const auto read_prefix = [&] {
    while (buffer_.size() < std::min<std::uint64_t>(signature_size, size_)) read_more();
  };
  read_prefix();
  const bool is_by_name = detection_ == CodecDetection::by_name;
  if (is_by_name ? has_compressed_extension(source_->name)
                 : is_encoded(buffer_.view().substr(0, size_))) {
    decoded_ = open_decoded(*source_, detection_);
    end_ = size_ = decoded_->peek(1).empty() ? 0 : UINT64_MAX;
    buffer_.clear();
    read_prefix();
  }
  if (!is_by_name) require_text_content(buffer_.view(), source_->name);
  if (buffer_.view().starts_with(byte_order_mark)) {
    discard_bytes(byte_order_mark.size());
  } else if (begin > 0) {
    discard_bytes(begin - 1);
  }
}

void BlockReader::skip_to_line_start() {
  while (offset_ < end_) {
    read_more();
    if (const auto skipped = find_line_end(0)) return discard_bytes(*skipped);
    discard_bytes(buffer_.size() - (buffer_.view().ends_with('\r') ? 1 : 0));
  }
}

/// Returns the end of the first line terminator at or after `position`, if it is fully buffered.
std::optional<std::size_t> BlockReader::find_line_end(std::size_t position) const {
  const std::string_view text = buffer_.view();
  const std::size_t line_feed = text.find('\n', position);
  const std::size_t carriage_return = text.substr(0, line_feed).find('\r', position);
  if (carriage_return < text.size() && carriage_return + 1 < std::min(line_feed, text.size()))
    return carriage_return + 1;
  return line_feed < text.size() ? std::optional(line_feed + 1) : std::nullopt;
}

/// Returns the size of the buffered complete lines in the range. None ends before `searched`.
std::optional<std::size_t> BlockReader::find_block_size(std::size_t searched) const {
  if (offset_ + buffer_.size() >= end_) {
    if (const auto range_end = find_line_end(std::max<std::size_t>(end_ - 1 - offset_, searched)))
      return range_end;
  }
  std::string_view text = buffer_.view();
  if (text.ends_with('\r')) text.remove_suffix(1);
  std::optional<std::size_t> size;
  for (const char line_end : {'\n', '\r'}) {
    const std::string_view remainder = text.substr(std::min(size.value_or(searched), text.size()));
    if (const void* last =
            remainder.empty() ? nullptr : memrchr(remainder.data(), line_end, remainder.size()))
      size = static_cast<std::size_t>(static_cast<const char*>(last) - text.data()) + 1;
  }
  return size;
}

std::string describe_line(const ByteSource& source, std::uint64_t offset) {
  // Counting for longer would delay the error.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  BlockReader reader;
  std::uint64_t line_number = 1;
  reader.open(source, 0, offset);
  // The line itself is not read, since it may be the one that is too long.
  for (std::uint64_t counted_offset = reader.position(); counted_offset < offset;) {
    if (std::chrono::steady_clock::now() > deadline)
      return std::format("{}, the line at byte {}", source.name, offset);
    const TextBlock* const block = reader.next();
    if (block == nullptr) break;
    for (std::size_t i = 0; i < block->line_count() && block->line_offset(i) < offset; ++i)
      ++line_number;
    counted_offset = block->line_offset(block->line_count());
  }
  return std::format("{}, line {}", source.name, line_number);
}

void reject_line(const ByteSource& source, std::uint64_t offset, std::string_view reason) {
  throw Error(std::format("{}: {}", describe_line(source, offset), reason));
}

}  // namespace millrace
