// The HDF5 output format: one contiguous dataset per column in the root group.
#pragma once

#include <memory>

#include "millrace/formats/output_format.hpp"

namespace millrace::hdf5 {

std::unique_ptr<OutputFormat> create_output(OutputContext& context);

}  // namespace millrace::hdf5
