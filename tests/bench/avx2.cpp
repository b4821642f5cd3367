// Preloaded into a program, this keeps Highway from using AVX-512.
#include <hwy/targets.h>

namespace {

[[gnu::constructor]] void disable_avx512() { hwy::DisableTargets(HWY_AVX2 - 1); }

}  // namespace
