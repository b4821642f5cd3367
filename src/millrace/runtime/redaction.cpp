#include "millrace/runtime/redaction.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace millrace {
namespace {

/// Matched anywhere in a name, ignoring case and punctuation.
constexpr auto secret_substrings = std::to_array<std::string_view>(
    {"password", "passwd", "passphrase", "secret", "token", "credential", "authorization",
     "accesskey", "accountkey", "apikey", "encryptionkey", "privatekey"});
/// Matched only as the last word of a name, since they are part of many harmless words.
constexpr auto secret_suffixes = std::to_array<std::string_view>({".auth", ".pass", ".pwd"});
constexpr auto parameter_options =
    std::to_array<std::string_view>({"-D", "--D", "-cmdenv", "--cmdenv", "-jobconf", "--jobconf"});

bool is_secret_name(std::string_view name) {
  std::string normalized = ".";
  for (const char c : name.substr(0, name.find_last_not_of(" \t") + 1)) {
    if (c >= 'A' && c <= 'Z') {
      normalized += static_cast<char>(c - 'A' + 'a');
    } else {
      normalized += c >= 'a' && c <= 'z' ? c : '.';
    }
  }
  if (std::ranges::any_of(secret_suffixes,
                          [&](std::string_view suffix) { return normalized.ends_with(suffix); }))
    return true;
  std::erase(normalized, '.');
  for (const std::string_view harmless : {"tokeniz", "tokenis"})
    while (normalized.contains(harmless))
      normalized.replace(normalized.find(harmless), harmless.size(), ".");
  return std::ranges::any_of(secret_substrings,
                             [&](std::string_view word) { return normalized.contains(word); });
}

/// Returns the offset after the first `=` that follows a secret's name, or npos.
std::size_t find_secret_value(std::string_view text) {
  for (std::size_t begin = 0, end = text.find('='); end != std::string_view::npos;
       begin = end + 1, end = text.find('=', begin))
    if (is_secret_name(text.substr(begin, end - begin))) return end + 1;
  return std::string_view::npos;
}

/// Replaces PASSWORD in `SCHEME://USER:PASSWORD@HOST`.
void redact_url_passwords(std::string& text) {
  for (std::size_t scheme_end = text.find("://"); scheme_end != std::string::npos;
       scheme_end = text.find("://", scheme_end + 1)) {
    const std::size_t begin = scheme_end + 3;
    const std::string authority = text.substr(begin, text.find('/', begin) - begin);
    const std::size_t colon = authority.find(':');
    const std::size_t at_sign = authority.rfind('@');
    if (at_sign != std::string::npos && colon < at_sign)
      text.replace(begin + colon + 1, at_sign - colon - 1, redacted_text);
  }
}

void redact_assignment(std::string& text) {
  if (const std::size_t offset = find_secret_value(text); offset != std::string::npos)
    text.replace(offset, std::string::npos, redacted_text);
  redact_url_passwords(text);
}

bool is_secret_option(std::string_view word) {
  return word.starts_with("--") && is_secret_name(word.substr(0, word.find('=')));
}

bool is_assignment(std::string_view note) { return note.find('=') < note.find(' '); }

}  // namespace

std::vector<std::string> redact_parameters(std::vector<std::string> assignments) {
  std::ranges::for_each(assignments, redact_assignment);
  return assignments;
}

std::vector<std::string> redact_command_line(std::vector<std::string> words) {
  std::string previous;
  for (std::string& word : words) {
    // The Streaming parser also accepts an option in double quotes.
    const bool is_quoted = word.size() > 1 && word.starts_with('"') && word.ends_with('"');
    std::string unquoted = is_quoted ? word.substr(1, word.size() - 2) : word;
    if (std::ranges::contains(parameter_options, previous) || is_secret_option(unquoted)) {
      redact_assignment(word);
    } else if (unquoted.starts_with("-D")) {
      word = "-D" + redact_parameters({unquoted.substr(2)}).front();
    } else if (is_secret_option(previous) && !previous.contains('=') && !word.starts_with('-')) {
      word = redacted_text;
    }
    previous = std::move(unquoted);
  }
  return words;
}

std::vector<std::string> redact_notes(std::vector<std::string> notes) {
  // A shorter value, such as `1` or `true`, would match unrelated settings.
  constexpr std::size_t min_secret_size = 6;
  auto assignments = notes | std::views::filter(is_assignment);
  std::vector<std::string> secrets;
  for (std::string& note : assignments) {
    const std::size_t offset = find_secret_value(note);
    if (offset != std::string::npos && note.size() - offset >= min_secret_size)
      secrets.push_back(note.substr(offset));
    redact_assignment(note);
  }
  for (std::string& note : assignments) {
    for (const std::string& secret : secrets) {
      const std::size_t offset = note.find(secret, note.find('=') + 1);
      if (offset != std::string::npos) note.replace(offset, std::string::npos, redacted_text);
    }
  }
  return notes;
}

}  // namespace millrace
