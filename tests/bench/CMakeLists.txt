# The benchmark's own programs. `tests/bench/run` builds them; an ordinary build does not.
function(add_bench_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_compile_features(${name} PRIVATE cxx_std_23)
  # For quoted includes only, or the script `limits` would shadow <limits>.
  target_compile_options(${name} PRIVATE -iquote${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE Boost::headers millrace_warnings)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/bench)
endfunction()

add_bench_program(bench_generate
  generate/main.cpp generate/tables.cpp generate/texts.cpp generate/vocabulary.cpp)

add_bench_program(bench_digest digest.cpp)

add_bench_program(bench_numbers numbers.cpp)
target_link_libraries(bench_numbers PRIVATE millrace::millrace)

add_bench_program(bench_keys keys.cpp)
target_link_libraries(bench_keys PRIVATE millrace::millrace)

add_bench_program(bench_empty empty.cpp)
target_link_libraries(bench_empty PRIVATE MPI::MPI_CXX)

add_library(bench_avx2 MODULE EXCLUDE_FROM_ALL avx2.cpp)
target_link_libraries(bench_avx2 PRIVATE hwy::hwy millrace_warnings)
set_target_properties(bench_avx2 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/bench)

find_library(MRMPI_LIBRARY MapReduceMPI)
find_path(MRMPI_INCLUDE_DIR mrmpi/mapreduce.h)
if(MRMPI_LIBRARY AND MRMPI_INCLUDE_DIR)
  add_bench_program(bench_mrmpi
    mrmpi/filter.cpp mrmpi/index.cpp mrmpi/join.cpp mrmpi/main.cpp mrmpi/wordcount.cpp)
  target_include_directories(bench_mrmpi SYSTEM PRIVATE ${MRMPI_INCLUDE_DIR})
  target_link_libraries(bench_mrmpi PRIVATE ${MRMPI_LIBRARY} MPI::MPI_CXX)
  # A peer gets every advantage that its user could give it.
  target_compile_options(bench_mrmpi PRIVATE -O3 -march=native)
endif()
