#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace bench {

// Calls make(index) repeatedly until it has returned `count` distinct values.
template <class Make, class Value = std::invoke_result_t<Make, std::size_t>>
std::vector<Value> make_distinct(std::size_t count, Make make) {
  std::vector<Value> values;
  boost::unordered_flat_set<Value> seen;
  values.reserve(count);
  seen.reserve(count);
  while (values.size() < count) {
    Value value = make(values.size());
    if (seen.insert(value).second) values.push_back(std::move(value));
  }
  return values;
}

}  // namespace bench
