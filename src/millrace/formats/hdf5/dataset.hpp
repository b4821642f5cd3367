// Divides one dataset, or one encoded AnnData array, into columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millrace/formats/hdf5/cell_format.hpp"

namespace millrace::hdf5 {

using ColumnList = std::vector<ColumnSource>;

/// Returns a column for each member of a compound dataset, which may be a pandas table.
ColumnList list_compound_columns(const Dataset& dataset, const Id& type);

/// netCDF's classic model stores strings as the rows of a 2-D dataset of characters.
bool has_character_rows(const Dataset& dataset, hid_t type);

/// Adds the columns of a dataset that is read in storage order, or as character rows.
void add_dataset_columns(ColumnList& columns, const std::string& name, const Dataset& dataset,
                         const Id& type);

/// Adds the columns of a 2-D dataset. Their names are `prefix` and a one-based number.
void add_matrix_columns(ColumnList& columns, const std::string& prefix, const Dataset& dataset,
                        const Id& type);

/// Returns the column `name` for the group at `path`, if that is a categorical or nullable AnnData
/// array.
std::optional<ColumnSource> find_anndata_column(const Id& file, const std::string& path,
                                                const std::string& name);

}  // namespace millrace::hdf5
