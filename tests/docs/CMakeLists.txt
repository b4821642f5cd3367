# Compiles the C++ that the manual shows and that is not in apps/examples.
foreach(program count fragments)
  add_executable(docs_${program} ${program}.cpp)
  target_link_libraries(docs_${program} PRIVATE millrace::millrace millrace_warnings MPI::MPI_CXX)
  set_target_properties(docs_${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tests)
endforeach()

add_test(NAME docs COMMAND ${MILLRACE_PYTHON} -B -m unittest docs_test
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
configure_test(docs MILLRACE_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
