// These tests write thousands of checkpoints, and need no durability across a machine crash.
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int /*descriptor*/) { return 0; }
