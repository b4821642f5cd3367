#include "millrace/formats/jsonl/line_parser.hpp"

#include <algorithm>
#include <format>

#include "millrace/util/strings.hpp"

namespace millrace::jsonl {

LineParser::LineParser(const ByteSource& source, const ScanOptions& options)
    : source_(source),
      options_(options),
      block_reader_(options.block_reader != nullptr ? options.block_reader
                                                    : &local_block_reader_.emplace()) {}

void LineParser::seek(std::uint64_t begin, std::uint64_t end) {
  block_reader_->open(source_, begin, end);
  next_line_ = line_count_ = 0;
}

bool LineParser::read_block() {
  options_.poll();
  block_ = block_reader_->next();
  if (block_ == nullptr) return false;
  next_line_ = 0;
  line_count_ = block_->line_count();
  cursor_ = tokenizer_.tokenize_block(*block_);
  return true;
}

void LineParser::skip_line(std::string_view line) {
  if (std::ranges::all_of(line, is_json_whitespace)) return;
  options_.reject_line(source_, block_->get_offset(line), describe_error(line));
  Token token = cursor_.get_token();
  while (*token < get_end_offset(line)) ++token;
  cursor_.set_token(token);
}

std::string LineParser::describe_error(std::string_view line) {
  if (const std::string_view error = tokenizer_.find_lexical_error(line); !error.empty())
    return std::format("invalid JSON: {}", error);
  const std::uint32_t end = get_end_offset(line);
  Cursor cursor = cursor_;
  const bool is_object = cursor.peek() == '{';
  if (cursor.peek() == '[')
    return std::format("the line starts a JSON array, but {}", array_explanation);
  if (!is_object) return std::format("'{}' is not a JSON object", printable(line, 40));
  if (exceeds_nesting_depth(line))
    return std::format("the nesting depth exceeds the limit of {}", max_nesting_depth);
  cursor.skip_value(0);
  if (*cursor.get_token() >= end)
    return "the JSON object does not end on this line; JSON Lines has one object per line";
  const std::size_t index = line.size() - (end - *cursor.get_token());
  return std::format("invalid JSON at byte {} of the line: '{}'", index + 1,
                     printable(line.substr(index), 40));
}

bool LineParser::exceeds_nesting_depth(std::string_view line) const {
  std::size_t depth = 0;
  for (Token token = cursor_.get_token(); *token < get_end_offset(line); ++token) {
    const char byte = block_->text()[*token];
    if ((byte == '{' || byte == '[') && ++depth > max_nesting_depth) return true;
    if ((byte == '}' || byte == ']') && --depth == 0) break;
  }
  return false;
}

}  // namespace millrace::jsonl
