# Jobs on a simulated NFS mount and a simulated full disk. Each NAME.cpp is a library for LD_PRELOAD.
foreach(name nfs_client full_disk)
  add_library(${name} MODULE ${name}.cpp)
  target_link_libraries(${name} PRIVATE millrace_warnings ${CMAKE_DL_LIBS})
  add_test(NAME nfs.${name} COMMAND ${MILLRACE_PYTHON} -B -m unittest ${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  configure_test(nfs.${name} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli
    PRELOAD_LIBRARY=$<TARGET_FILE:${name}>
    MILLRACE_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} MILLRACE_MPIEXEC=${MPIEXEC_EXECUTABLE})
endforeach()
