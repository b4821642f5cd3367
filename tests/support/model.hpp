// A simple single-process reference model of the runtime's text processing.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace millrace::test::model {

struct Line {
  std::string file;
  std::size_t offset = 0;
  std::string text;
};

std::vector<Line> lines(std::string_view text, const std::string& file = "");

/// Returns the lines of all `files`, in input order.
std::vector<Line> lines(const Files& files);

Strings words(std::string_view text);

std::map<std::string, std::uint64_t> word_counts(const Files& files);

std::string quoted(const std::string& text);

/// Returns one output row, quoted where necessary and with its line terminator.
std::string row(const Strings& fields, char separator = '\t');

/// Returns a row of key and count for each entry.
std::string rows(const std::map<std::string, std::uint64_t>& counts, char separator = '\t');

}  // namespace millrace::test::model
