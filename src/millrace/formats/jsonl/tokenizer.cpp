#include "millrace/formats/jsonl/tokenizer.hpp"

#include <simdjson.h>

#include <format>

#include "millrace/util/error.hpp"

namespace millrace::jsonl {

struct Tokenizer::Parser {
  simdjson::dom::parser dom;
};

Tokenizer::Tokenizer() : parser_(std::make_unique<Parser>()) {}
Tokenizer::~Tokenizer() = default;

Cursor Tokenizer::tokenize_block(const TextBlock& block) {
  const std::string_view text = block.text();
  line_tokens_.clear();
  if (find_tokens(text).empty()) [[likely]]
    return make_cursor(text);
  for (std::size_t index = 0; index < block.line_count(); ++index) {
    const std::string_view line = block.line(index);
    const auto offset = static_cast<std::uint32_t>(line.data() - text.data());
    if (find_tokens(line).empty()) {
      for (const std::uint32_t token : tokens_) line_tokens_.push_back(offset + token);
    } else if (offset != 0) {
      line_tokens_.push_back(offset - 1);
    }
  }
  line_tokens_.push_back(static_cast<std::uint32_t>(text.size() - 1));
  return {text.data(), line_tokens_.data(), true};
}

std::string_view Tokenizer::find_lexical_error(std::string_view line) {
  return line_tokens_.empty() ? std::string_view() : find_tokens(line);
}

bool Tokenizer::is_valid_value(std::string_view text) {
  terminated_text_.clear_and_shrink();
  terminated_text_.append(text);
  terminated_text_.push_back('\n');
  if (!find_tokens(terminated_text_.view()).empty()) return false;
  Cursor cursor = make_cursor(terminated_text_.view());
  return cursor.skip_value(0) != ValueKind::invalid && *cursor.get_token() == text.size();
}

std::string_view Tokenizer::find_tokens(std::string_view text) {
  const auto check_status = [](simdjson::error_code status) {
    if (status != simdjson::SUCCESS)
      throw Error(std::format("cannot parse JSON: {}", simdjson::error_message(status)));
  };
  simdjson::dom::parser& dom = parser_->dom;
  if (text.size() >= dom.capacity()) check_status(dom.allocate(text.size() + text.size() / 2 + 1));
  auto& scanner = *dom.implementation;
  const simdjson::error_code status = scanner.stage1(
      std::bit_cast<const std::uint8_t*>(text.data()), text.size(), simdjson::stage1_mode::regular);
  if (status == simdjson::UTF8_ERROR) return "the text is not UTF-8";
  if (status == simdjson::UNCLOSED_STRING) return "a string is not closed";
  if (status == simdjson::UNESCAPED_CHARS) return "a string has an unescaped control character";
  if (status != simdjson::EMPTY) check_status(status);
  tokens_ = {scanner.structural_indexes.get(),
             status == simdjson::EMPTY ? 0 : scanner.n_structural_indexes};
  const std::size_t first_escape = text.find('\\');
  has_escapes_ = first_escape != std::string_view::npos;
  if (has_escapes_ && !has_valid_escapes(text.substr(first_escape)))
    return "a backslash does not start an escape sequence";
  return {};
}

Cursor Tokenizer::make_cursor(std::string_view text) {
  *std::to_address(tokens_.end()) = static_cast<std::uint32_t>(text.size() - 1);
  return {text.data(), tokens_.data(), has_escapes_};
}

}  // namespace millrace::jsonl
