// Writes the buffered cells of all ranks to the datasets of an output file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "millrace/formats/hdf5/output_file.hpp"
#include "millrace/formats/output_format.hpp"

namespace millrace::hdf5 {

struct OutputRows {
  /// This rank's fragments, whose buffers are those of SpilledColumn::end_fragment().
  std::span<const Fragment> local_fragments;
  /// The fragments of all ranks, in order. Sizes are row counts.
  std::vector<FragmentLocation> locations;
};

/// Collective. Fills the datasets that create_output_file() has created at `path`.
void write_datasets(Communicator& communicator, const std::string& path,
                    std::span<const OutputColumn> columns, const OutputRows& rows);

}  // namespace millrace::hdf5
