# Finds Apache Arrow's libparquet, which is optional, and prepares the directory of the module that
# links it. Programs have that directory on their RPATH. It sets:
#   parquet_module_name    the module's file name, or empty if the build has no Parquet
#   module_directory       the directory in the build tree
#   module_subdirectory    the same relative to an installation prefix

set(module_subdirectory lib/millrace)
set(module_directory ${PROJECT_BINARY_DIR}/${module_subdirectory})
set(parquet_module_name "")
file(REMOVE ${PROJECT_BINARY_DIR}/missing-parquet)

if(MILLRACE_PARQUET)
  # `bootstrap` installs it into build/env, which is searched last. PATHS would not apply to the
  # search for Arrow that Parquet's package makes.
  block(PROPAGATE Parquet_VERSION)
    list(APPEND CMAKE_SYSTEM_PREFIX_PATH ${PROJECT_SOURCE_DIR}/build/env)
    find_package(Parquet CONFIG QUIET)
  endblock()
endif()
set(minimum_arrow_version 25)
if(NOT MILLRACE_PARQUET OR NOT TARGET Parquet::parquet_shared
   OR Parquet_VERSION VERSION_LESS minimum_arrow_version)
  if(MILLRACE_PARQUET)
    # Tells `bootstrap` to install it, and makes the next run search again.
    file(TOUCH ${PROJECT_BINARY_DIR}/missing-parquet)
    unset(Parquet_DIR CACHE)
    unset(Arrow_DIR CACHE)
    message(NOTICE "This build has no Parquet, because Apache Arrow's libparquet "
                   "${minimum_arrow_version} or later was not found; see docs/install.md")
  endif()
  return()
endif()
set(parquet_module_name millrace_parquet-${PROJECT_VERSION}.so)

get_target_property(parquet_library Parquet::parquet_shared LOCATION)
cmake_path(GET parquet_library PARENT_PATH arrow_library_directory)

# A process loads one library per soname. If HDF5, MPI or Boost loads the system's OpenSSL or C++
# runtime first, an Arrow that was built with newer ones cannot load. These links make them load
# Arrow's copies instead, and cost nothing in a program that needs none of them.
set(shared_dependencies libcrypto.so.3 libssl.so.3 libstdc++.so.6)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE compiler_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(MAKE_DIRECTORY ${module_directory})
set(dependency_links "")
foreach(soname IN LISTS shared_dependencies)
  set(library ${arrow_library_directory}/${soname})
  if(soname STREQUAL libstdc++.so.6 AND EXISTS ${library} AND EXISTS "${compiler_runtime}")
    # The module itself needs the compiler's version, so the newer one is used.
    file(REAL_PATH ${library} arrow_runtime)
    file(REAL_PATH ${compiler_runtime} compiler_runtime)
    string(REGEX MATCH "[0-9]+$" arrow_revision ${arrow_runtime})
    string(REGEX MATCH "[0-9]+$" compiler_revision ${compiler_runtime})
    if(arrow_revision LESS compiler_revision)
      set(library ${compiler_runtime})
    endif()
  endif()
  file(REMOVE ${module_directory}/${soname})
  if(EXISTS ${library})
    file(CREATE_LINK ${library} ${module_directory}/${soname} SYMBOLIC)
    list(APPEND dependency_links ${module_directory}/${soname})
  endif()
endforeach()
