// A program with several outputs, for multiple_outputs_test.py and hdf5/output_test.py.
//
//   copy -D paths=A:B   writes each input line with its length to A, to B and to the default output
//   types               writes a field of each C++ type
//   numbers             writes rows of numbers whose types change
//
// Environment variables inject faults:
//
//   FAIL_AT_ROW=N       a rank throws when it writes its Nth row
//   KILL_AT_COMMIT=S    the process gets SIGKILL before it commits the path that ends in S
//   FAIL_AT_COMMIT=S    that commit fails with EIO
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <millrace/millrace.hpp>
#include <ranges>

namespace mr = millrace;

namespace {

bool ends_with_variable(std::string_view path, const char* variable_name) {
  const char* const suffix = std::getenv(variable_name);
  return suffix != nullptr && path.ends_with(suffix);
}

void copy_lines(mr::Job& job) {
  const char* const limit_text = std::getenv("FAIL_AT_ROW");
  const std::size_t row_limit = limit_text != nullptr ? std::stoul(limit_text) : SIZE_MAX;
  std::size_t row_count = 0;
  const auto rows = job.lines().map([&](const mr::Line& line, mr::RowWriter& writer) {
    if (++row_count == row_limit) throw mr::Error("injected failure");
    writer(line.text(), line.text().size());
  });
  const mr::ColumnNames header{"text", "size"};
  const auto paths = job.param<std::string>("paths");
  for (const auto path : paths | std::views::split(':'))
    rows.write_to(std::string(std::string_view(path)), header);
  rows.write(header);
  std::fputs(("rows written: " + std::to_string(row_count) + "\n").c_str(), stderr);
}

void write_field_types(mr::Job& job) {
  const auto write_row = [](int row, auto& emit) {
    emit(row == 0, static_cast<std::int8_t>(row), std::uint64_t{7}, UINT64_MAX, 0.5F, 2.0, "1e5");
  };
  job.source(std::vector{0, 1}, write_row)
      .write({"bool", "int8", "small", "large", "float", "double", "string"});
}

void write_numeric_rows(mr::Job& job) {
  const auto write_rows = [](int, mr::RowWriter& writer) {
    for (int row = 0; row < 2000; ++row) {
      if (row % 700 == 699) {
        writer(row, row + 0.5);
      } else if (row % 300 == 299) {
        writer.field(row);
        writer(row);
      } else {
        writer(row, row);
      }
    }
  };
  job.source(std::vector{0}, [](int split, auto& emit) { emit(split); })
      .map(write_rows)
      .write({"integers", "mixed"});
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): it replaces libc's.
extern "C" int renameat2(int source_directory, const char* source, int target_directory,
                         const char* target, unsigned flags) noexcept {
  if (ends_with_variable(target, "KILL_AT_COMMIT")) kill(getpid(), SIGKILL);
  if (ends_with_variable(target, "FAIL_AT_COMMIT")) {
    errno = EIO;
    return -1;
  }
  return static_cast<int>(
      syscall(SYS_renameat2, source_directory, source, target_directory, target, flags));
}

int main(int argc, char** argv) {
  return mr::run(argc, argv,
                 {{"copy", "", "", {}, copy_lines},
                  {"types", "", "", {}, write_field_types, false},
                  {"numbers", "", "", {}, write_numeric_rows, false}});
}
