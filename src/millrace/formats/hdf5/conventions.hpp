// Attributes by which netCDF and pandas describe the meaning of stored values.
#pragma once

#include <string>

#include "millrace/formats/hdf5/cell_format.hpp"

namespace millrace::hdf5 {

/// Applies `_Unsigned`, `_FillValue`, `missing_value`, `valid_range`, `valid_min`, `valid_max`,
/// `scale_factor` and `add_offset`, and records `units` and `long_name`.
void apply_netcdf_conventions(CellFormat& format, const Dataset& dataset);

/// Applies the time unit of the compound member `member` of `dataset`, and the `nan_rep` and
/// `encoding` of the enclosing group. Throws if the unit or the encoding is unsupported.
void apply_pandas_conventions(CellFormat& format, const Dataset& dataset,
                              const std::string& member);

}  // namespace millrace::hdf5
