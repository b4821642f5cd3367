# The Python that has the tests' modules: conda's or a module's on PATH, or else Debian's.
if(NOT MILLRACE_PYTHON)
  execute_process(COMMAND python3 -c "import sys, h5py; print(sys.executable)"
                  OUTPUT_VARIABLE MILLRACE_PYTHON OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT MILLRACE_PYTHON)
  set(MILLRACE_PYTHON /usr/bin/python3)
endif()

# The Python that has pyarrow, Polars and DuckDB. `bootstrap test` installs it into build/env.
foreach(python ${MILLRACE_PEER_PYTHON} $ENV{MILLRACE_PEER_PYTHON}
    ${PROJECT_SOURCE_DIR}/build/env/bin/python python3)
  set(MILLRACE_PEER_PYTHON ${python})
  execute_process(COMMAND ${python} -c "import sys; from importlib.util import find_spec
sys.exit(not all(map(find_spec, ['duckdb', 'pandas', 'polars', 'pyarrow'])))"
    RESULT_VARIABLE lacks_peer_modules)
  if(NOT lacks_peer_modules)
    break()
  endif()
endforeach()

# Tests start more ranks than there are cores, so ranks must not be bound or spin.
set(test_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1)
list(APPEND test_environment GTEST_BRIEF=1 UBSAN_OPTIONS=print_stacktrace=1)
# The resume tests need a checkpoint after every task, however short the job is.
list(APPEND test_environment MILLRACE_CHECKPOINT_PERCENT=100)
if(MILLRACE_SANITIZE)
  # Open MPI 5 would write its hooks over AddressSanitizer's, which are too short to hold them.
  list(APPEND test_environment OMPI_MCA_memory=^patcher)
endif()

# Distinguishing our leaks from Open MPI's takes a full stack for each allocation, which makes a test four
# times as slow. So of the tests that start MPI, only those on two ranks look for leaks.
set(ignore_leaks ASAN_OPTIONS=detect_leaks=0)
set(find_leaks_beside_mpi ASAN_OPTIONS=fast_unwind_on_malloc=0
  LSAN_OPTIONS=print_suppressions=0:suppressions=${PROJECT_SOURCE_DIR}/tests/support/leaks.supp)

# A test script exits with 77 if the machine lacks what it needs, such as root. CI has everything,
# so there a skip is a failure.
set(failure_patterns " 0 tests from" "Ran 0 tests")
if("$ENV{MILLRACE_FORBID_SKIPS}")
  list(APPEND failure_patterns "\\[  SKIPPED \\]" "skipped=[0-9]")
  set(skip_property "")
else()
  set(skip_property SKIP_RETURN_CODE 77)
endif()

# configure_test(NAME [VARIABLE=VALUE...])
function(configure_test name)
  # Two mpiruns that share a session directory can remove it while the other uses it.
  set(session_directory OMPI_MCA_orte_tmpdir_base=${CMAKE_CURRENT_BINARY_DIR}/sessions/${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION "${failure_patterns}"
    ${skip_property}
    ENVIRONMENT "${test_environment};${session_directory};${ARGN}")
endfunction()

# add_skipped_test(NAME REASON) reports that NAME cannot run in this build, which fails CI.
function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo \"skipped: $0\"; exit 77" ${reason})
  configure_test(${name})
endfunction()

# millrace_add_test(DIRECTORY [RANKS count...] [LIBRARIES library...] [ENVIRONMENT VARIABLE=VALUE...])
#
# Builds the sources in tests/DIRECTORY as bin/tests/DIRECTORY_tests. With RANKS it runs under mpirun once
# for each count, as the test DIRECTORY.COUNT; without, it runs once and does not start MPI.
function(millrace_add_test directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "RANKS;LIBRARIES;ENVIRONMENT")
  set(program ${directory}_tests)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE test_support ${arg_LIBRARIES})
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${program} REUSE_FROM test_header)
  endif()
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tests)

  if(NOT arg_RANKS)
    target_link_libraries(${program} PRIVATE GTest::gtest_main)
    add_test(NAME ${directory} COMMAND ${program})
    configure_test(${directory} ${arg_ENVIRONMENT})
    return()
  endif()

  target_link_libraries(${program} PRIVATE test_mpi_main)
  foreach(count IN LISTS arg_RANKS)
    add_test(NAME ${directory}.${count}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count} $<TARGET_FILE:${program}>)
    if(count EQUAL 2)
      configure_test(${directory}.${count} ${find_leaks_beside_mpi} ${arg_ENVIRONMENT})
    elseif(count EQUAL 1)
      configure_test(${directory}.${count} ${ignore_leaks} GTEST_FILTER=-MultiRank* ${arg_ENVIRONMENT})
    else()
      configure_test(${directory}.${count} ${ignore_leaks} ${arg_ENVIRONMENT})
    endif()
  endforeach()
endfunction()
