# All targets here link millrace_public_api, so they cannot include a private header.

# The jobs are a library without main(), so that tests can run them in-process.
file(GLOB job_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER job_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(millrace_jobs OBJECT ${job_sources})
target_include_directories(millrace_jobs INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/cli)
target_link_libraries(millrace_jobs PUBLIC millrace_public_api PRIVATE millrace_warnings)

file(GLOB streaming_sources CONFIGURE_DEPENDS streaming/*.cpp)
add_library(millrace_streaming OBJECT ${streaming_sources})
target_include_directories(millrace_streaming PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(millrace_streaming PUBLIC millrace_public_api PRIVATE millrace_warnings)

file(GLOB report_sources CONFIGURE_DEPENDS report/*.cpp)
add_library(millrace_report OBJECT ${report_sources})
target_include_directories(millrace_report PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(millrace_report
  PRIVATE millrace_public_api millrace_warnings nlohmann_json::nlohmann_json)
# It runs for milliseconds, so the flags minimize build time.
target_compile_options(millrace_report PRIVATE -Og)

add_executable(millrace cli/main.cpp)
target_link_libraries(millrace
  PRIVATE millrace_jobs millrace_streaming millrace_report millrace_warnings)
# GCC 16's runtime library is newer than that of most distributions, and a compute node may lack it.
# Shared libraries use their own copy of it, so its symbols are not exported. Exceptions pass between
# the two copies only if both use one unwinder, so the unwinder is that of libgcc_s. Its newer
# arithmetic functions, which libstdc++ calls, come from the static libgcc instead.
if(NOT MILLRACE_SANITIZE)
  target_link_options(millrace PRIVATE -static-libstdc++ LINKER:--exclude-libs=libstdc++.a)
  target_link_libraries(millrace PRIVATE millrace_library -l:libstdc++.a -l:libgcc.a)
endif()

# All executables except the tests.
add_custom_target(millrace_programs DEPENDS millrace)

set(examples stopword_count join_logins two_stage_index kmer_count tf_idf
  kmeans pagerank simulation_histogram sales_by_region)
find_package(SQLite3)
if(SQLite3_FOUND)
  list(APPEND examples sqlite_totals)
endif()

foreach(example IN LISTS examples)
  add_executable(${example} examples/${example}.cpp)
  target_link_libraries(${example} PRIVATE millrace_public_api millrace_warnings)
  set_target_properties(${example} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/examples)
  add_dependencies(millrace_programs ${example})
endforeach()
target_link_libraries(simulation_histogram PRIVATE MPI::MPI_CXX)
if(SQLite3_FOUND)
  target_link_libraries(sqlite_totals PRIVATE SQLite3::SQLite3)
endif()
