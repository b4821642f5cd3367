// A map-side join: every rank holds both tables, and nothing is shuffled.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "mrmpi/engine.hpp"
#include "mrmpi/jobs.hpp"
#include "mrmpi/text.hpp"

namespace bench {
namespace {

// A file of two tab-separated columns, keyed by the first.
class Table {
 public:
  explicit Table(const fs::path& path) : text_(read_file(path)) {
    rows_.reserve(static_cast<std::size_t>(std::ranges::count(text_, '\n')));
    for_each_line(text_, [&](std::string_view line) {
      const std::string_view key = take_until(line, '\t');
      rows_.emplace(key, line);
    });
  }

  // The rows point into text_.
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  // Empty for an unknown key.
  std::string_view operator[](std::string_view key) const {
    const auto row = rows_.find(key);
    return row == rows_.end() ? std::string_view() : row->second;
  }

 private:
  std::string text_;
  boost::unordered_flat_map<std::string_view, std::string_view> rows_;
};

}  // namespace

void run_join(const std::string& logins_path, const std::string& users_path,
              const std::string& sexes_path, Writer& out) {
  const Table users(users_path);
  const Table sexes(sexes_path);
  for_each_chunk(logins_path, [&](std::string_view chunk) {
    for_each_line(chunk, [&](std::string_view line) {
      const std::string_view user = users[take_until(line, '\t')];
      const std::string_view sex = sexes[take_until(line, '\t')];
      out.write(user, '\t', sex, '\t', line, '\n');
    });
  });
}

}  // namespace bench
