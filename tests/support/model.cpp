#include "support/model.hpp"

#include <algorithm>

namespace millrace::test::model {
namespace {

std::string field(const std::string& text, char separator) {
  const std::string specials{separator, '\n', '\r', separator == ',' ? '"' : '\n'};
  return text.find_first_of(specials) == std::string::npos ? text : quoted(text);
}

}  // namespace

std::vector<Line> lines(std::string_view text, const std::string& file) {
  std::vector<Line> result;
  for (std::size_t begin = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    result.push_back({file, begin, std::string(text.substr(begin, end - begin))});
    begin = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return result;
}

std::vector<Line> lines(const Files& files) {
  std::vector<Line> result;
  for (const auto& [name, text] : files)
    for (Line& line : lines(text, name)) result.push_back(std::move(line));
  return result;
}

Strings words(std::string_view text) {
  Strings result;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" \t\f\r\n", begin), text.size());
    if (end > begin) result.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return result;
}

std::map<std::string, std::uint64_t> word_counts(const Files& files) {
  std::map<std::string, std::uint64_t> counts;
  for (const Line& line : lines(files))
    for (const std::string& word : words(line.text)) ++counts[word];
  return counts;
}

std::string quoted(const std::string& text) {
  std::string field = "\"";
  for (const char byte : text) field.append(byte == '"' ? 2 : 1, byte);
  return field + '"';
}

std::string row(const Strings& fields, char separator) {
  std::string text;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) text += separator;
    text += field(fields[i], separator);
  }
  return text + '\n';
}

std::string rows(const std::map<std::string, std::uint64_t>& counts, char separator) {
  std::string text;
  for (const auto& [key, count] : counts) text += row({key, std::to_string(count)}, separator);
  return text;
}

}  // namespace millrace::test::model
