# Finds the libraries, and names all that are missing at once. It also sets:
#   missing-packages       a file of the Debian packages that would supply them, for ./bootstrap
#   debian_link_packages   those that a user's program needs to link, for the .deb
#   dependency_commands    how the installed CMake package finds the same libraries

# The environment's prefixes go into the variable, so that the installed package remembers them.
string(REPLACE ":" ";" named_prefixes "$ENV{CMAKE_PREFIX_PATH}")
list(APPEND CMAKE_PREFIX_PATH ${named_prefixes})
# Conda's compiler must have conda's libraries, but CMake would try the system's first.
string(FIND "${CMAKE_CXX_COMPILER}" "$ENV{CONDA_PREFIX}/" conda_in_compiler)
if(conda_in_compiler EQUAL 0)
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()
# Many environment modules say where a library is only to the linker.
string(REPLACE ":" ";" linker_directories "$ENV{LIBRARY_PATH}:$ENV{LD_LIBRARY_PATH}")
foreach(directory IN LISTS linker_directories)
  if(directory MATCHES "^(/.+)/lib(64)?/?$")
    list(APPEND CMAKE_PREFIX_PATH ${CMAKE_MATCH_1})
  endif()
endforeach()

set(missing_packages "")
set(debian_link_packages "")
set(dependency_commands "")

# millrace_require(DEBIAN_PACKAGES CONDITION...): the packages are missing unless CONDITION holds.
macro(millrace_require packages)
  if(NOT (${ARGN}))
    list(APPEND missing_packages ${packages})
  endif()
endmacro()

# millrace_find_package(NAME [find_package arguments...] TARGETS target... DEBIAN package...
#                       [HEADER_ONLY])
# Checks each imported target, since NAME_FOUND can be true for a partial installation: Boost sets
# it if only its headers are present.
macro(millrace_find_package name)
  cmake_parse_arguments(dependency "HEADER_ONLY" "" "TARGETS;DEBIAN" ${ARGN})
  find_package(${name} ${dependency_UNPARSED_ARGUMENTS})
  foreach(target IN LISTS dependency_TARGETS)
    millrace_require("${dependency_DEBIAN}" ${name}_FOUND AND TARGET ${target})
  endforeach()
  if(NOT dependency_HEADER_ONLY)
    list(APPEND debian_link_packages ${dependency_DEBIAN})
    string(JOIN " " arguments ${name} ${dependency_UNPARSED_ARGUMENTS})
    string(APPEND dependency_commands "find_dependency(${arguments})\n")
  endif()
endmacro()

# millrace_find_library(DEBIAN_PACKAGE LIBRARY HEADER), for a library with no CMake package.
macro(millrace_find_library package library header)
  find_library(MILLRACE_${library}_LIBRARY ${library})
  find_path(MILLRACE_${library}_HEADERS ${header})
  millrace_require(${package} MILLRACE_${library}_LIBRARY AND MILLRACE_${library}_HEADERS)
  list(APPEND debian_link_packages ${package})
  list(APPEND plain_libraries ${MILLRACE_${library}_LIBRARY})
  list(APPEND plain_headers ${MILLRACE_${library}_HEADERS})
endmacro()

set(MPI_CXX_SKIP_MPICXX ON)
millrace_find_package(MPI COMPONENTS CXX TARGETS MPI::MPI_CXX DEBIAN libopenmpi-dev)
millrace_find_package(Boost 1.81 CONFIG COMPONENTS mpi serialization
  TARGETS Boost::headers Boost::mpi Boost::serialization
  DEBIAN libboost1.81-dev libboost-mpi1.81-dev libboost-serialization1.81-dev)
millrace_find_package(hwy CONFIG TARGETS hwy::hwy hwy::hwy_contrib DEBIAN libhwy-dev)
millrace_find_package(BZip2 TARGETS BZip2::BZip2 DEBIAN libbz2-dev)
millrace_find_package(LibLZMA TARGETS LibLZMA::LibLZMA DEBIAN liblzma-dev)
millrace_find_package(LibArchive TARGETS LibArchive::LibArchive DEBIAN libarchive-dev)
millrace_find_package(Iconv TARGETS Iconv::Iconv DEBIAN libc6-dev)
millrace_find_package(ICU COMPONENTS uc TARGETS ICU::uc DEBIAN libicu-dev)
millrace_find_package(CLI11 CONFIG TARGETS CLI11::CLI11 DEBIAN libcli11-dev HEADER_ONLY)
millrace_find_package(nlohmann_json CONFIG
  TARGETS nlohmann_json::nlohmann_json DEBIAN nlohmann-json3-dev HEADER_ONLY)

set(plain_libraries "")
set(plain_headers "")
millrace_find_library(libisal-dev isal isa-l/igzip_lib.h)
millrace_find_library(libzstd-dev zstd zstd.h)
millrace_find_library(libsimdjson-dev simdjson simdjson.h)
# Current releases of RE2 need Abseil, which their CMake package adds. Debian's has no package. Its
# static library loads faster, and does not replace the symbols of another RE2 that Arrow loads.
# A package is accepted only beside the headers, not from an unrelated environment on PATH.
find_path(MILLRACE_re2_HEADERS re2/re2.h)
cmake_path(GET MILLRACE_re2_HEADERS PARENT_PATH re2_prefix)
unset(re2_DIR CACHE)
find_package(re2 CONFIG QUIET NO_DEFAULT_PATH PATHS ${re2_prefix})
if(re2_FOUND)
  list(APPEND plain_libraries re2::re2)
  string(APPEND dependency_commands "find_dependency(re2 CONFIG HINTS \"${re2_prefix}\")\n")
else()
  find_library(MILLRACE_re2_LIBRARY NAMES libre2.a re2)
  millrace_find_library(libre2-dev re2 re2/re2.h)
endif()
find_path(XXHASH_INCLUDE_DIR xxhash.h)
millrace_require(libxxhash-dev XXHASH_INCLUDE_DIR)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 COMPONENTS C)
millrace_require(libhdf5-openmpi-dev HDF5_FOUND AND HDF5_IS_PARALLEL)
list(APPEND debian_link_packages libhdf5-openmpi-dev)

get_filename_component(mpi_bin_dir "${MPIEXEC_EXECUTABLE}" DIRECTORY)
find_program(OMPI_INFO ompi_info HINTS ${mpi_bin_dir})
millrace_require(openmpi-bin OMPI_INFO)

list(REMOVE_DUPLICATES missing_packages)
list(JOIN missing_packages " " missing_packages)
file(WRITE ${PROJECT_BINARY_DIR}/missing-packages "${missing_packages}\n")
if(missing_packages)
  message(FATAL_ERROR "Missing dependencies (Debian package names): ${missing_packages}\n"
                      "docs/install.md says how to install them, with or without root.")
endif()

# The shared library would load 30 more at every start, most of them for reading from S3.
set(hdf5_libraries ${HDF5_C_LIBRARIES})
set(hdf5_link_options "")
string(REGEX REPLACE "\\.so$" ".a" hdf5_archive "${HDF5_C_LIBRARY_hdf5}")
if(MILLRACE_STATIC_HDF5 AND EXISTS "${hdf5_archive}")
  list(REMOVE_ITEM hdf5_libraries ${HDF5_C_LIBRARY_hdf5})
  list(PREPEND hdf5_libraries ${hdf5_archive})
  set(hdf5_link_options LINKER:--as-needed)
endif()
list(PREPEND plain_libraries ${hdf5_libraries})
list(APPEND plain_headers ${HDF5_C_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR})

# The runtime reads the site's Open MPI settings, so as never to override them.
execute_process(COMMAND ${OMPI_INFO} --path sysconfdir --parsable
                OUTPUT_VARIABLE sysconfdir_line OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "path:sysconfdir:" "" MILLRACE_MPI_SYSCONFDIR "${sysconfdir_line}")
