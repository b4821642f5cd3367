# The installation rules, and the .deb that CPack builds from them.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The installed command loads the libraries that it was built with. It is linked with its final
# RPATH, because CMake would otherwise pad it with an empty entry, which means the working directory.
set_target_properties(millrace PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
if(parquet_module_name)
  set_target_properties(millrace PROPERTIES
    MILLRACE_RELOCATABLE ON INSTALL_RPATH $ORIGIN/../${module_subdirectory})
  install(TARGETS millrace_parquet DESTINATION ${module_subdirectory})
  install(FILES ${dependency_links} DESTINATION ${module_subdirectory})
endif()
install(TARGETS millrace)
install(TARGETS millrace_library EXPORT millrace FILE_SET HEADERS)

install(DIRECTORY slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/millrace USE_SOURCE_PERMISSIONS)
install(DIRECTORY apps/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/millrace)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/millrace)
install(EXPORT millrace NAMESPACE millrace:: FILE millrace-targets.cmake DESTINATION ${package_dir})
configure_file(cmake/millrace-config.cmake.in package/millrace-config.cmake @ONLY)
write_basic_package_version_file(package/millrace-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Millrace authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Open MPI will not start without an ssh client, even on one machine.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, openssh-client")
  list(JOIN debian_link_packages ", " for_linking)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "make, ${for_linking}")
  include(CPack)
endif()
