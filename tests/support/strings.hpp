#pragma once

#include <string>
#include <vector>

namespace millrace::test {

using Strings = std::vector<std::string>;

inline Strings operator+(Strings front, const Strings& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace millrace::test
