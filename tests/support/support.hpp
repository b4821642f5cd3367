// The one header that a test includes. It is precompiled.
//
// In a test that runs on several ranks, all ranks run the same code and make the same checks. Use
// EXPECT there, never ASSERT: a rank that returns early deadlocks the others at their next
// collective.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <map>
#include <millrace/millrace.hpp>
#include <print>
#include <set>

#include "millrace/api/run.hpp"
#include "millrace/runtime/context.hpp"
#include "support/files.hpp"
#include "support/model.hpp"
#include "support/packed.hpp"
#include "support/random.hpp"
#include "support/ranks.hpp"
#include "support/run_job.hpp"

namespace millrace::test {

namespace fs = std::filesystem;
using namespace std::literals;

/// The message of the Error that `work` throws; "no error" if it throws none.
std::string get_error_message(const std::function<void()>& work);

}  // namespace millrace::test
