foreach(script bootstrap deb fetch_content find_package)
  add_test(NAME install.${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR})
  configure_test(install.${script} CXX=${CMAKE_CXX_COMPILER} PARQUET_MODULE=${parquet_module_name}
    SHARED_HDF5=${HDF5_C_LIBRARY_hdf5})
endforeach()
# It compiles the library, so it starts early.
set_tests_properties(install.fetch_content PROPERTIES COST 900 TIMEOUT 900)
# Both write a manifest to the build directory.
set_tests_properties(install.deb install.find_package PROPERTIES RESOURCE_LOCK install_manifest)
