add_subdirectory(bench)
add_subdirectory(fuzz)

find_package(GTest CONFIG QUIET)
if(NOT GTest_FOUND)
  message(STATUS "The tests are disabled, because GoogleTest was not found")
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/Testing.cmake)

# Test code takes far longer to optimise than to run. The library and the jobs keep their flags.
add_compile_options(-O0)

# Every test program reuses this one precompiled header, so all must compile with the same flags.
add_library(test_flags INTERFACE)
target_include_directories(test_flags INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(test_flags INTERFACE ${MPI_CXX_COMPILE_OPTIONS})
target_link_libraries(test_flags INTERFACE
  millrace::millrace millrace_warnings GTest::gtest)

add_library(test_header OBJECT support/support.cpp)
target_link_libraries(test_header PRIVATE test_flags)
target_precompile_headers(test_header PRIVATE support/support.hpp)

add_library(test_support STATIC $<TARGET_OBJECTS:test_header>
  support/files.cpp support/model.cpp support/packed.cpp
  support/random.cpp support/ranks.cpp support/run_job.cpp)
target_link_libraries(test_support
  PUBLIC test_flags PRIVATE MPI::MPI_CXX nlohmann_json::nlohmann_json)

add_library(test_mpi_main OBJECT support/mpi_main.cpp)
target_link_libraries(test_mpi_main PRIVATE test_support)

# Odd counts show the bugs in remainders.
set(rank_counts 1 2 3 5)
set(resume_rank_counts 1 2 3)
# The sanitizers make each rank slow, and find no more with more of them.
if(MILLRACE_SANITIZE)
  set(rank_counts 2)
  set(resume_rank_counts 3)
endif()

millrace_add_test(util)
millrace_add_test(os)
millrace_add_test(storage)
millrace_add_test(io)
millrace_add_test(columnar)
millrace_add_test(mpi RANKS ${rank_counts})
millrace_add_test(formats LIBRARIES hwy::hwy fuzz_checks)
millrace_add_test(runtime RANKS ${rank_counts})
millrace_add_test(shuffle RANKS ${rank_counts})
millrace_add_test(commit RANKS ${rank_counts})
millrace_add_test(api RANKS ${rank_counts} LIBRARIES MPI::MPI_CXX)
millrace_add_test(table RANKS ${rank_counts})
millrace_add_test(apps RANKS ${rank_counts} LIBRARIES millrace_jobs)

add_library(resume_shapes STATIC checkpoint/programs/shapes.cpp)
target_link_libraries(resume_shapes PRIVATE test_flags)
millrace_add_test(checkpoint RANKS ${resume_rank_counts} LIBRARIES resume_shapes)

# End to end, through the real programs. It takes too long under the sanitizers.
if(NOT MILLRACE_SANITIZE)
  add_executable(faulty_job end_to_end/programs/faulty_job.cpp)
  target_link_libraries(faulty_job PRIVATE millrace::millrace millrace_warnings)
  add_executable(resumable checkpoint/programs/resumable.cpp)
  target_link_libraries(resumable PRIVATE resume_shapes test_flags MPI::MPI_CXX)
  set_target_properties(faulty_job resumable PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tests)

  millrace_add_test(end_to_end LIBRARIES nlohmann_json::nlohmann_json
    ENVIRONMENT ${ignore_leaks})
  # It mostly waits, so it starts first and the others run beside it.
  set_tests_properties(end_to_end PROPERTIES COST 1000)
  add_dependencies(end_to_end_tests millrace_programs faulty_job resumable)
  target_compile_definitions(end_to_end_tests PRIVATE
    MILLRACE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" MILLRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    MILLRACE_MPIEXEC="${MPIEXEC_EXECUTABLE}" MILLRACE_COMPILER="${CMAKE_CXX_COMPILER}"
    MILLRACE_BOOST_DIR="${Boost_INCLUDE_DIRS}")
  execute_process(COMMAND ${OMPI_INFO} --version OUTPUT_VARIABLE mpi_version)
  string(REGEX MATCH "[0-9]+" mpi_major "${mpi_version}")
  set_property(SOURCE end_to_end/process.cpp APPEND PROPERTY COMPILE_DEFINITIONS MILLRACE_MPI_MAJOR=${mpi_major})
endif()

# HDF5 and the examples, checked by Python's libraries.
foreach(part input output examples)
  add_test(NAME hdf5.${part} COMMAND ${MILLRACE_PYTHON} -B -m unittest ${part}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/hdf5)
  configure_test(hdf5.${part} ${ignore_leaks} MILLRACE_SANITIZE=${MILLRACE_SANITIZE}
    MILLRACE_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} MILLRACE_MPIEXEC=${MPIEXEC_EXECUTABLE})
endforeach()

add_executable(write_outputs commit/programs/write_outputs.cpp)
target_link_libraries(write_outputs PRIVATE millrace::millrace millrace_warnings)
set_target_properties(write_outputs PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tests)
add_test(NAME commit.multiple_outputs COMMAND ${MILLRACE_PYTHON} -B -m unittest multiple_outputs_test
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/commit)
configure_test(commit.multiple_outputs ${ignore_leaks} PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli
  MILLRACE_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} MILLRACE_MPIEXEC=${MPIEXEC_EXECUTABLE})

add_subdirectory(cli)

millrace_add_test(metrics)
add_subdirectory(report)

# These measure memory, or start or simulate many processes, which the sanitizers would distort.
if(NOT MILLRACE_SANITIZE)
  millrace_add_test(scale)
  foreach(script memory nodes slurm_script)
    add_test(NAME cluster.${script}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cluster/${script} $<TARGET_FILE:millrace>)
    set_tests_properties(cluster.${script} PROPERTIES TIMEOUT 600 ${skip_property})
  endforeach()
  add_test(NAME cluster.slurm
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cluster/slurm $<TARGET_FILE:millrace> $<TARGET_FILE:faulty_job>)
  # It mostly waits, so it starts early and others run beside it.
  set_tests_properties(cluster.slurm PROPERTIES TIMEOUT 600 ${skip_property} COST 900)
  add_subdirectory(nfs)
  add_subdirectory(install)
  add_subdirectory(docs)
endif()

millrace_add_test(streaming LIBRARIES millrace_streaming)
set(streaming_parts results flags)
if(NOT MILLRACE_SANITIZE)
  list(APPEND streaming_parts children resume)
endif()
foreach(part IN LISTS streaming_parts)
  add_test(NAME streaming.${part} COMMAND ${MILLRACE_PYTHON} -B -m unittest ${part}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/streaming)
  configure_test(streaming.${part} ${ignore_leaks}
    MILLRACE=$<TARGET_FILE:millrace> MILLRACE_MPIEXEC=${MPIEXEC_EXECUTABLE})
endforeach()
