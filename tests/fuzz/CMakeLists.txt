# The checks without libFuzzer, with which the format tests replay the fuzzer's findings.
add_library(fuzz_checks OBJECT checks.cpp expression_checks.cpp jsonl_checks.cpp)
target_include_directories(fuzz_checks PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/apps/cli)
target_link_libraries(fuzz_checks PRIVATE millrace::millrace millrace_warnings
  nlohmann_json::nlohmann_json)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # Only the parsers are compiled with coverage and the sanitizers; see ./run. They take precedence
  # over their copies in the static library, which supplies everything else.
  set(library ${PROJECT_SOURCE_DIR}/src/millrace)
  file(GLOB parsers CONFIGURE_DEPENDS
    ${library}/formats/csv/*.cpp ${library}/formats/text/*.cpp ${library}/formats/table_*.cpp
    ${library}/io/*.cpp ${library}/util/*.cpp ${library}/runtime/cache/cache_spec.cpp
    ${library}/table/expression/*.cpp ${library}/formats/jsonl/*.cpp)
  add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp checks.cpp expression_checks.cpp jsonl_checks.cpp
    ${parsers})
  target_include_directories(fuzzer PRIVATE .. ${PROJECT_SOURCE_DIR}/apps/cli)
  target_compile_definitions(fuzzer PRIVATE HWY_COMPILE_ONLY_STATIC _GLIBCXX_ASSERTIONS)
  target_link_libraries(fuzzer PRIVATE millrace::millrace millrace_compile_flags)
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzzer PRIVATE ${flags})
  target_link_options(fuzzer PRIVATE ${flags})
endif()
