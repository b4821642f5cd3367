# Each NAME_test.py is the test cli.NAME, which runs the built programs as a user would.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
# Each process starts slowly under the sanitizers, so they run only the tests of the parsers.
set(sanitized_tests binary_formats expressions join_types jsonl logs parquet_input parquet_tables)
foreach(module IN LISTS modules)
  string(REGEX REPLACE "_test\\.py$" "" name ${module})
  if(MILLRACE_SANITIZE AND NOT name IN_LIST sanitized_tests)
    continue()
  endif()
  set(python ${MILLRACE_PYTHON})
  # These compare with other engines.
  if(name MATCHES "^(parquet|jsonl|differential)")
    set(python ${MILLRACE_PEER_PYTHON})
    if(lacks_peer_modules)
      add_skipped_test(cli.${name} "${python} lacks pyarrow, Polars or DuckDB")
      continue()
    elseif(NOT parquet_module_name AND NOT name MATCHES "^jsonl")
      add_skipped_test(cli.${name} "this build has no Parquet")
      continue()
    endif()
  endif()
  add_test(NAME cli.${name} COMMAND ${python} -B -m unittest ${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  configure_test(cli.${name} ${ignore_leaks} MILLRACE_SANITIZE=${MILLRACE_SANITIZE}
    MILLRACE_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} MILLRACE_MPIEXEC=${MPIEXEC_EXECUTABLE})
endforeach()
