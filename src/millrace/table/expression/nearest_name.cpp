#include "millrace/table/expression/nearest_name.hpp"

#include <algorithm>
#include <array>

#include "millrace/table/expression/lexer.hpp"

namespace millrace::expression {

std::size_t compute_edit_distance(std::string_view left, std::string_view right) {
  // The time is quadratic, so only a prefix is compared.
  constexpr std::size_t max_size = 64;
  const std::string first = to_ascii_lower(left.substr(0, max_size));
  const std::string second = to_ascii_lower(right.substr(0, max_size));
  std::array<std::array<std::size_t, max_size + 1>, 3> rows{};
  for (std::size_t i = 0; i <= first.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& previous = rows[(i + 2) % 3];
    for (std::size_t j = 0; j <= second.size(); ++j) {
      if (i == 0 || j == 0) {
        row[j] = i + j;
        continue;
      }
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1,
                         previous[j - 1] + (first[i - 1] == second[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && first[i - 1] == second[j - 2] && first[i - 2] == second[j - 1])
        row[j] = std::min(row[j], rows[(i + 1) % 3][j - 2] + 1);
    }
  }
  return rows[first.size() % 3][second.size()];
}

std::string find_nearest_name(std::string_view name, std::span<const std::string> candidates) {
  const auto nearest = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return compute_edit_distance(name, candidate);
  });
  return nearest == candidates.end() ? "" : *nearest;
}

}  // namespace millrace::expression
