#include "millrace/formats/hdf5/dataset.hpp"

#include <algorithm>
#include <format>

#include "millrace/formats/hdf5/conventions.hpp"
#include "millrace/formats/hdf5/pandas_names.hpp"
#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

/// The number of columns of an unchunked 2-D dataset that are read together.
constexpr hsize_t unchunked_slab_width = 64;

Id get_member_type(hid_t type, unsigned member) { return Id(H5Tget_member_type(type, member)); }

std::string get_member_name(hid_t type, unsigned member) {
  return take_string(H5Tget_member_name(type, member));
}

unsigned get_member_count(hid_t type) {
  return static_cast<unsigned>(check(H5Tget_nmembers(type)));
}

/// Adds a column for each number or string within `type`.
void add_leaf_columns(ColumnList& columns, const std::string& name,
                      const std::shared_ptr<HyperslabReader>& hyperslab, std::size_t offset,
                      const Id& type) {
  if (H5Tget_class(type) == H5T_COMPOUND) {
    for (unsigned i = 0; i < get_member_count(type); ++i) {
      add_leaf_columns(columns, name + '.' + get_member_name(type, i), hyperslab,
                       offset + H5Tget_member_offset(type, i), get_member_type(type, i));
    }
  } else if (H5Tget_class(type) == H5T_ARRAY) {
    const Id element(H5Tget_super(type));
    const std::size_t size = H5Tget_size(element);
    for (std::size_t i = 0; i < H5Tget_size(type) / size; ++i)
      add_leaf_columns(columns, std::format("{}.{}", name, i + 1), hyperslab, offset + i * size,
                       element);
  } else {
    columns.push_back({name, hyperslab, offset, type});
  }
}

void set_conventions(std::span<ColumnSource> columns, Conventions conventions) {
  const auto shared = std::make_shared<const Conventions>(std::move(conventions));
  for (ColumnSource& column : columns) column.conventions = shared;
}

/// If false, the dataset need not be reopened to apply netCDF's conventions.
bool may_have_conventions(const Dataset& dataset) {
  return has_attributes(dataset.id) || H5Aexists(dataset.file, "_NCProperties") > 0;
}

/// pandas packs the columns of one type into one member, and describes them in attributes.
void describe_pandas_member(std::span<ColumnSource> columns, const Dataset& dataset,
                            const std::string& member) {
  const auto pickle = read_text_attribute(dataset.id, member + "_kind");
  if (!pickle) return;
  const std::vector<std::string> names = unpickle_names(*pickle);
  for (std::size_t i = 0; names.size() == columns.size() && i < names.size(); ++i)
    columns[i].name = names[i];
  set_conventions(columns, [member](CellFormat& format, const Dataset& table) {
    apply_pandas_conventions(format, table, member);
    const std::string path =
        std::format("{}meta/{}/meta/table", get_parent_path(table.path), member);
    if (const auto categories = find_dataset(table.file, path))
      format.set_categories(
          list_compound_columns(*categories, Id(H5Dget_type(categories->id))).back(), path);
  });
}

Dataset open_vector(const Id& file, const std::string& path) {
  const Dataset dataset{file, path, Id(H5Dopen2(file, path.c_str(), H5P_DEFAULT), "open " + path)};
  if (get_shape(dataset.id).size() != 1) throw Error(path + " is not a 1-D dataset");
  return dataset;
}

ColumnSource create_vector_column(const Id& file, const std::string& path,
                                  const std::string& name) {
  const Dataset dataset = open_vector(file, path);
  const Id type(H5Dget_type(dataset.id));
  return {name, std::make_shared<HyperslabReader>(dataset, type), 0, type};
}

std::string read_anndata_encoding(const Id& file, const std::string& path) {
  const auto group = find_group(file, path);
  return group ? read_text_attribute(*group, "encoding-type").value_or("") : "";
}

/// For a group with the datasets `values` and `mask`.
ColumnSource create_nullable_column(const Id& file, const std::string& path,
                                    const std::string& name) {
  ColumnSource column = create_vector_column(file, join_object_path(path, "values"), name);
  set_conventions({&column, 1}, [path](CellFormat& format, const Dataset& values) {
    const Dataset mask = open_vector(values.file, join_object_path(path, "mask"));
    const Id type(H5Dget_type(mask.id));
    if (H5Tget_size(type) != 1 || get_shape(mask.id) != get_shape(values.id))
      throw Error(
          std::format("{} must have one boolean per element of {}", mask.path, values.path));
    format.null_mask = std::make_unique<HyperslabReader>(mask, type);
  });
  return column;
}

void set_anndata_categories(CellFormat& format, const Id& file, const std::string& path) {
  const bool is_nullable = read_anndata_encoding(file, path).starts_with("nullable-");
  format.set_categories(
      is_nullable ? create_nullable_column(file, path, "") : create_vector_column(file, path, ""),
      path);
}

void apply_dataset_conventions(CellFormat& format, const Dataset& dataset) {
  apply_netcdf_conventions(format, dataset);
  if (H5Aexists(dataset.id, "categories") <= 0) return;
  // AnnData 0.7 stores the categories of GROUP/NAME in GROUP/__categories/NAME.
  const std::string group = get_parent_path(dataset.path);
  const std::string path = group + "__categories/" + dataset.path.substr(group.size());
  if (find_dataset(dataset.file, path)) set_anndata_categories(format, dataset.file, path);
}

void apply_character_row_conventions(CellFormat& format, const Dataset& dataset) {
  apply_netcdf_conventions(format, dataset);
  format.text_size = get_shape(dataset.id).back();
}

}  // namespace

/// Fixed-size members are fastest to read together, as they are stored. If any member has a
/// variable length, each is read separately, so that unused strings are not allocated.
ColumnList list_compound_columns(const Dataset& dataset, const Id& type) {
  ColumnList columns;
  const auto shared_hyperslab =
      contains_variable_length(type) ? nullptr : std::make_shared<HyperslabReader>(dataset, type);
  for (unsigned i = 0; i < get_member_count(type); ++i) {
    const std::string name = get_member_name(type, i);
    const Id member = get_member_type(type, i);
    const std::size_t first_index = columns.size();
    if (shared_hyperslab) {
      add_leaf_columns(columns, name, shared_hyperslab, H5Tget_member_offset(type, i), member);
    } else {
      const Id single_member_type(H5Tcreate(H5T_COMPOUND, H5Tget_size(member)));
      check(H5Tinsert(single_member_type, name.c_str(), 0, member));
      add_leaf_columns(columns, name,
                       std::make_shared<HyperslabReader>(dataset, single_member_type), 0, member);
    }
    describe_pandas_member(std::span(columns).subspan(first_index), dataset, name);
  }
  return columns;
}

bool has_character_rows(const Dataset& dataset, hid_t type) {
  const std::vector<hsize_t> shape = get_shape(dataset.id);
  return shape.size() == 2 && shape[1] != 0 && H5Tget_class(type) == H5T_STRING &&
         H5Tget_size(type) == 1 && H5Aexists(dataset.id, "DIMENSION_LIST") > 0;
}

void add_dataset_columns(ColumnList& columns, const std::string& name, const Dataset& dataset,
                         const Id& type) {
  const hsize_t width = has_character_rows(dataset, type) ? get_shape(dataset.id)[1] : 0;
  const std::size_t first_index = columns.size();
  add_leaf_columns(columns, name, std::make_shared<HyperslabReader>(dataset, type, 0, width), 0,
                   type);
  if (!may_have_conventions(dataset)) return;
  set_conventions(std::span(columns).subspan(first_index),
                  width != 0 ? apply_character_row_conventions : apply_dataset_conventions);
}

void add_matrix_columns(ColumnList& columns, const std::string& prefix, const Dataset& dataset,
                        const Id& type) {
  const hsize_t width = get_shape(dataset.id)[1];
  const std::vector<hsize_t> chunk = get_chunk_shape(dataset.id);
  const hsize_t slab_width = chunk.empty() ? unchunked_slab_width : chunk[1];
  const std::size_t first_index = columns.size();
  std::shared_ptr<HyperslabReader> hyperslab;
  for (hsize_t i = 0; i < width; ++i) {
    if (i % slab_width == 0)
      hyperslab =
          std::make_shared<HyperslabReader>(dataset, type, i, std::min(slab_width, width - i));
    add_leaf_columns(columns, prefix + std::to_string(i + 1), hyperslab,
                     i % slab_width * H5Tget_size(type), type);
  }
  if (may_have_conventions(dataset))
    set_conventions(std::span(columns).subspan(first_index), apply_netcdf_conventions);
}

std::optional<ColumnSource> find_anndata_column(const Id& file, const std::string& path,
                                                const std::string& name) {
  const std::string encoding = read_anndata_encoding(file, path);
  try {
    if (encoding.starts_with("nullable-")) return create_nullable_column(file, path, name);
    if (encoding != "categorical") return std::nullopt;
    ColumnSource column = create_vector_column(file, join_object_path(path, "codes"), name);
    set_conventions({&column, 1}, [path](CellFormat& format, const Dataset& codes) {
      set_anndata_categories(format, codes.file, join_object_path(path, "categories"));
    });
    return column;
  } catch (const Error& error) {
    return ColumnSource{.name = name,
                        .read_error = std::format("is an invalid AnnData array: {}", error.what())};
  }
}

}  // namespace millrace::hdf5
