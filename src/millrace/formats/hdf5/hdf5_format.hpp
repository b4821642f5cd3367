// HDF5 input, including netCDF-4, pandas tables and AnnData.
#pragma once

#include "millrace/formats/input_format.hpp"

namespace millrace {

/// Matches `FILE:/OBJECT`, and the extensions `.h5`, `.hdf5` and `.nc`, which denote the root
/// group. A split is a range of uncompressed bytes, and contains the chunks that start in that
/// range.
const InputFormat& get_hdf5_input_format();

}  // namespace millrace
