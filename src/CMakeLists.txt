# One object library per layer, from the lowest up. A layer's include path has only its own
# directory and those of the layers before it, so an upward include does not compile.
add_library(millrace_library STATIC)
add_library(millrace::millrace ALIAS millrace_library)
set_target_properties(millrace_library PROPERTIES OUTPUT_NAME millrace EXPORT_NAME millrace)

add_library(millrace_compile_flags INTERFACE)
target_include_directories(millrace_compile_flags SYSTEM INTERFACE ${plain_headers})
target_compile_definitions(millrace_compile_flags INTERFACE XXH_INLINE_ALL
  MILLRACE_VERSION="${PROJECT_VERSION}" MILLRACE_MPI_SYSCONFDIR="${MILLRACE_MPI_SYSCONFDIR}")
# Packing pairs of scalars into vectors, only to unpack them again, slows the hash loops.
set(vectorizer_options -fno-tree-slp-vectorize)
target_compile_options(millrace_compile_flags INTERFACE ${vectorizer_options})
set(dependencies ${plain_libraries} MPI::MPI_CXX Boost::mpi Boost::serialization hwy::hwy
  hwy::hwy_contrib BZip2::BZip2 LibLZMA::LibLZMA LibArchive::LibArchive Iconv::Iconv ICU::uc)
target_link_libraries(millrace_compile_flags INTERFACE
  millrace_warnings Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json ${dependencies})

set(api_entry_headers millrace.hpp embed.hpp)
set(table_entry_headers table.hpp)

set(include_path "")
foreach(layer util os storage mpi io columnar shuffle metrics checkpoint commit formats runtime api
    table)
  set(include_root ${CMAKE_CURRENT_BINARY_DIR}/layers/${layer})
  file(MAKE_DIRECTORY ${include_root}/millrace)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/millrace/${layer} ${include_root}/millrace/${layer} SYMBOLIC)
  foreach(header IN LISTS ${layer}_entry_headers)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/millrace/${header} ${include_root}/millrace/${header} SYMBOLIC)
  endforeach()
  list(APPEND include_path ${include_root})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS millrace/${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/formats/parquet/module/[^/]+$")
  add_library(millrace_${layer} OBJECT ${sources})
  target_include_directories(millrace_${layer} PRIVATE ${include_path})
  target_link_libraries(millrace_${layer} PRIVATE millrace_compile_flags)
  millrace_group_by_directory(millrace_${layer})
  if(layer STREQUAL util)
    target_precompile_headers(millrace_util PRIVATE <algorithm> <chrono> <filesystem> <format>
      <fstream> <functional> <map> <memory> <random> <ranges> <string> <thread> <vector>)
  elseif(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(millrace_${layer} REUSE_FROM millrace_util)
  endif()
  target_sources(millrace_library PRIVATE $<TARGET_OBJECTS:millrace_${layer}>)
endforeach()

# Only this module links Arrow; see millrace/formats/parquet/module_loader.hpp.
configure_file(millrace/formats/parquet/module_name.hpp.in
  layers/formats/millrace/parquet_module_name.hpp @ONLY)
if(parquet_module_name)
  file(GLOB sources CONFIGURE_DEPENDS millrace/formats/parquet/module/*.cpp)
  add_library(millrace_parquet MODULE ${sources})
  target_include_directories(millrace_parquet PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(millrace_parquet PRIVATE millrace_warnings Parquet::parquet_shared)
  target_link_options(millrace_parquet PRIVATE LINKER:--no-undefined)
  set_target_properties(millrace_parquet PROPERTIES
    OUTPUT_NAME ${parquet_module_name} PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${module_directory}
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    INSTALL_RPATH ${arrow_library_directory} BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(millrace_library millrace_parquet)
  # Unlike RUNPATH, RPATH also applies to the dependencies of a program's libraries. A target that
  # has the property MILLRACE_RELOCATABLE names the directory relative to itself.
  set(needs_absolute_path $<NOT:$<BOOL:$<TARGET_PROPERTY:MILLRACE_RELOCATABLE>>>)
  target_link_options(millrace_library INTERFACE LINKER:--disable-new-dtags
    "$<BUILD_INTERFACE:$<${needs_absolute_path}:LINKER:-rpath=${module_directory}>>"
    "$<INSTALL_INTERFACE:LINKER:-rpath=$<INSTALL_PREFIX>/${module_subdirectory}>")
endif()

target_compile_features(millrace_library PUBLIC cxx_std_23)
target_compile_options(millrace_library PUBLIC ${vectorizer_options})
target_link_options(millrace_library INTERFACE ${hdf5_link_options})
target_link_libraries(millrace_library PUBLIC Boost::headers PRIVATE ${dependencies})

# The installed headers. They include only each other, and install.find_package limits them to 50.
set(public_headers
  embed.hpp millrace.hpp table.hpp
  api/command.hpp api/detail/results.hpp api/detail/shuffle.hpp api/detail/steps.hpp api/flow.hpp
  api/job.hpp api/pairs.hpp api/records.hpp api/sorted_pairs.hpp api/source.hpp
  columnar/record_batch.hpp columnar/record_batch_builder.hpp columnar/schema.hpp
  formats/row_batch.hpp formats/row_writer.hpp formats/table_options.hpp
  formats/text/block_reader.hpp formats/text/text_block.hpp formats/text/word_tokenizer.hpp
  io/byte_source.hpp io/input_file.hpp
  metrics/phase.hpp
  os/file.hpp os/subprocess.hpp
  runtime/cache/cache_file.hpp runtime/input/split_reader.hpp runtime/job_config.hpp
  runtime/stage_executor.hpp
  shuffle/combiner.hpp shuffle/grouping_store.hpp shuffle/hash_aggregator.hpp shuffle/key_table.hpp
  shuffle/map_output_buffer.hpp shuffle/merge.hpp shuffle/run.hpp shuffle/spool.hpp
  storage/scratch_directory.hpp
  table/logical_plan.hpp
  util/bytes.hpp util/counters.hpp util/error.hpp util/exact_sum.hpp util/hash_index.hpp
  util/memory.hpp util/number.hpp util/serialization.hpp util/strings.hpp)
list(TRANSFORM public_headers PREPEND millrace/)
target_sources(millrace_library PUBLIC FILE_SET HEADERS FILES ${public_headers})

# The library as an installation presents it: only the public headers are on the include path.
set(public_root ${CMAKE_CURRENT_BINARY_DIR}/public)
file(REMOVE_RECURSE ${public_root})
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH directory)
  file(MAKE_DIRECTORY ${public_root}/${directory})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${public_root}/${header} SYMBOLIC)
endforeach()
add_library(millrace_public_api INTERFACE)
target_include_directories(millrace_public_api INTERFACE ${public_root})
target_compile_features(millrace_public_api INTERFACE cxx_std_23)
target_compile_options(millrace_public_api INTERFACE ${vectorizer_options})
target_link_libraries(millrace_public_api INTERFACE $<LINK_ONLY:millrace_library> Boost::headers)
