// Misuse of the API fails to compile, with an error that says what to change.
#include "end_to_end/process.hpp"

namespace millrace::test {
namespace {

std::string get_compiler_output(const std::string& source_path) {
  const Result result = run_program({MILLRACE_COMPILER, "-std=c++23", "-fsyntax-only",
                                     "-I"s + MILLRACE_SOURCE_DIR "/src", "-idirafter",
                                     MILLRACE_BOOST_DIR, source_path});
  EXPECT_NE(result.status, 0);
  return result.message;
}

Strings find_lines(const std::string& text, std::string_view substring) {
  Strings lines;
  for (const model::Line& line : model::lines(text))
    if (line.text.contains(substring)) lines.push_back(line.text);
  return lines;
}

struct Mistake {
  std::string name;
  /// The steps between `job.lines()` and `.write()`.
  std::string steps;
  std::string expected_error;
};

class CommonMistake : public InTempDirectory, public testing::WithParamInterface<Mistake> {};

INSTANTIATE_TEST_SUITE_P(
    , CommonMistake,
    testing::Values(Mistake{"MapWithoutTypes",
                            ".map([](const Line& line, auto& emit) { emit(line.text(), 1); })"
                            ".reduce(std::plus{})",
                            "name their types in the preceding map"},
                    Mistake{"SwappedEmitArguments",
                            ".map<std::string_view, int>("
                            "[](const Line& line, auto& emit) { emit(1, line.text()); })"
                            ".reduce(std::plus{})",
                            "pass the key first and the value second"},
                    Mistake{"MissingEmitArgument",
                            ".map<int, int>([](const Line&, auto& emit) { emit(1); }).sorted()",
                            "emit() takes one argument for each type"},
                    Mistake{
                        "ReducerWithVector",
                        ".map<int, int>([](const Line&, auto& emit) { emit(1, 2); })"
                        ".group([](int key, const std::vector<int>&, auto& emit) { emit(key); })",
                        "a reducer's values are a stream, not a vector"},
                    Mistake{"MapperWithWrongParameter",
                            ".map([](std::string_view text, auto& emit) { emit(text); })",
                            "parameters must be the fields of an item and then auto& emit"},
                    Mistake{"UnsupportedValueType",
                            ".map<int, std::set<int>>([](const Line&, auto& emit) { emit(1, {}); })"
                            ".reduce([](auto left, auto) { return left; })",
                            "a key or value must be a string, a number"}),
    [](const auto& mistake) { return mistake.param.name; });

TEST_P(CommonMistake, ProducesOneShortError) {
  write_file("job.cpp", std::format("#include <millrace/millrace.hpp>\n"
                                    "#include <set>\n"
                                    "using namespace millrace;\n"
                                    "void run_job(Job& job) {{ job.lines(){}.write(); }}\n",
                                    GetParam().steps));
  const std::string output = get_compiler_output("job.cpp");
  const Strings errors = find_lines(output, "error:");
  ASSERT_EQ(errors.size(), 1) << output;
  EXPECT_TRUE(contains(errors.front(), GetParam().expected_error));
  EXPECT_LT(output.size(), 16'000);
}

// The compiler continues after each error, so one compilation covers all mistakes in the file.
TEST(Misuse, FailsAStaticAssertion) {
  const std::string source_path = MILLRACE_SOURCE_DIR "/tests/end_to_end/programs/misuse.cpp";
  constexpr std::string_view prefix = "  // Error: ";
  const Strings expected_errors = find_lines(read_file(source_path), prefix);
  const Strings errors = find_lines(get_compiler_output(source_path), "error: static");
  EXPECT_EQ(errors.size(), expected_errors.size());
  for (const std::string& line : expected_errors)
    EXPECT_TRUE(contains(join_strings(errors, "\n"), line.substr(prefix.size())));
}

}  // namespace
}  // namespace millrace::test
