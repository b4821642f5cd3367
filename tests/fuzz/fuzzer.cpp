#include <bit>
#include <cstddef>
#include <cstdint>

#include "fuzz/checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer requires this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  millrace::fuzz::check_all({std::bit_cast<const char*>(bytes), size});
  return 0;
}
