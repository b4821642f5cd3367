# End-to-end tests of the progress display and the report. The browser and timing tests are not run
# under the sanitizers.
set(parts recording)
if(NOT MILLRACE_SANITIZE)
  list(APPEND parts page progress)
endif()

foreach(part IN LISTS parts)
  add_test(NAME report.${part} COMMAND ${MILLRACE_PYTHON} -B -m unittest -v ${part}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  configure_test(report.${part} ${ignore_leaks} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/hdf5
    MILLRACE_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} MILLRACE_MPIEXEC=${MPIEXEC_EXECUTABLE})
  if(skip_property)
    set_tests_properties(report.${part} PROPERTIES SKIP_REGULAR_EXPRESSION "OK .skipped=")
  endif()
endforeach()
