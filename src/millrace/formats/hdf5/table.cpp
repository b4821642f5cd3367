#include "millrace/formats/hdf5/table.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "millrace/formats/hdf5/dataset.hpp"
#include "millrace/io/object_path.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/limits.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::hdf5 {
namespace {

constexpr std::size_t max_listed_objects = 40;

/// Returns the names in creation order if the file records it, and otherwise sorted.
std::vector<std::string> list_member_names(hid_t group) {
  std::vector<std::string> names;
  const auto append_name = [](hid_t, const char* name, const H5L_info_t*, void* context) {
    static_cast<std::vector<std::string>*>(context)->emplace_back(name);
    return herr_t{0};
  };
  unsigned order = 0;
  check(H5Pget_link_creation_order(Id(H5Gget_create_plist(group)), &order));
  check(H5Literate(group, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr,
                   append_name, &names));
  return names;
}

/// Returns an error if the link at `path` is dangling, or if its target is corrupt or requires a
/// newer HDF5. Otherwise returns an empty string.
std::string get_link_error(hid_t file, const std::string& path) {
  if (H5Lexists(file, path.c_str(), H5P_DEFAULT) <= 0) return "";
  const hid_t object = H5Oopen(file, path.c_str(), H5P_DEFAULT);
  if (object < 0) return "cannot be opened: " + last_error();
  H5Oclose(object);
  return "";
}

std::string describe_dataset(const Dataset& dataset) {
  const std::vector<hsize_t> shape = get_shape(dataset.id);
  if (shape.empty()) return dataset.path + " (scalar)";
  return std::format("{} ({})", dataset.path, join_strings(shape, " x "));
}

std::string list_contents(const Id& file) {
  std::vector<std::string> paths;
  const auto append_name = [](hid_t, const char* name, const H5L_info_t*, void* context) {
    auto& found = *static_cast<std::vector<std::string>*>(context);
    found.push_back(std::string("/") + name);
    return herr_t{found.size() > max_listed_objects ? 1 : 0};
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, append_name, &paths);
  for (std::string& path : paths)
    if (const auto dataset = find_dataset(file, path)) path = describe_dataset(*dataset);
  if (paths.size() > max_listed_objects) paths.back() = "...";
  return paths.empty() ? "nothing" : join_strings(paths, ", ");
}

/// Lets datasets share one handle of equal types, since each handle takes about 1 KiB.
class TypePool {
 public:
  Id get_dataset_type(hid_t dataset) {
    constexpr std::size_t max_types_per_size = 16;
    const Id type(H5Dget_type(dataset));
    std::vector<Id>& candidates = types_by_size_[H5Tget_size(type)];
    for (const Id& candidate : candidates)
      if (H5Tequal(candidate, type) > 0) return candidate;
    if (candidates.size() < max_types_per_size) candidates.push_back(type);
    return type;
  }

 private:
  std::map<std::size_t, std::vector<Id>> types_by_size_;
};

/// Collects the columns of a group's members, in the order of the members.
class GroupScanner {
 public:
  /// `table` is borrowed.
  GroupScanner(Table& table, const Id& file, std::string path)
      : table_(table), file_(file), path_(std::move(path)) {}

  void scan_members(hid_t group) {
    const bool is_data_frame = read_text_attribute(group, "encoding-type") == "dataframe";
    for (const std::string& name : list_member_names(group)) {
      const std::string path = join_object_path(path_, name);
      if (const auto dataset = find_dataset(file_, path)) {
        add_dataset(name, *dataset);
      } else if (std::string read_error = get_link_error(file_, path); !read_error.empty()) {
        table_.columns.push_back({.name = name, .read_error = std::move(read_error)});
      } else if (auto column = find_anndata_column(file_, path, name)) {
        if (column->hyperslab) require_row_count(column->hyperslab->open_dataset(path));
        table_.columns.push_back(std::move(*column));
      } else if (is_data_frame && name != "__categories") {
        table_.columns.push_back(
            {.name = name, .read_error = "has an unsupported AnnData encoding"});
      }
    }
    if (!matrices_.empty()) insert_matrices();
  }

 private:
  /// A 2-D dataset. It is part of the table only if it has as many rows as the 1-D datasets.
  struct Matrix {
    std::string name;
    hsize_t row_count;
    /// The number of other columns that precede it.
    std::size_t column_index;
  };

  void add_dataset(const std::string& name, const Dataset& dataset) {
    if (read_text_attribute(dataset.id, "NAME")
            .value_or("")
            .starts_with("This is a netCDF dimension but not"))
      return;
    const Id type = types_.get_dataset_type(dataset.id);
    const std::vector<hsize_t> shape = get_shape(dataset.id);
    if (shape.size() == 1 || has_character_rows(dataset, type)) {
      require_row_count(dataset);
      add_dataset_columns(table_.columns, name, dataset, type);
    } else if (shape.size() == 2) {
      matrices_.push_back({name, shape.front(), table_.columns.size()});
    }
  }

  void require_row_count(const Dataset& dataset) {
    const hsize_t row_count = get_shape(dataset.id).front();
    if (!row_count_) {
      row_count_ = row_count;
      first_description_ = describe_dataset(dataset);
    }
    if (row_count == row_count_) return;
    throw Error(std::format("{} is not a table, since its datasets differ in length: {} and {}",
                            table_.name, first_description_, describe_dataset(dataset)));
  }

  void insert_matrices() {
    const bool has_vectors = row_count_.has_value();
    ColumnList others = std::exchange(table_.columns, {});
    ColumnList& columns = table_.columns;
    std::size_t next_index = 0;
    const auto move_others_until = [&](std::size_t end_index) {
      for (; next_index < end_index; ++next_index) columns.push_back(std::move(others[next_index]));
    };
    for (const Matrix& matrix : matrices_) {
      if (has_vectors && matrix.row_count != row_count_) continue;
      move_others_until(matrix.column_index);
      const Dataset dataset = find_dataset(file_, join_object_path(path_, matrix.name)).value();
      require_row_count(dataset);
      const hsize_t width = get_shape(dataset.id).back();
      if (columns.size() + width <= max_projected_columns) {
        add_matrix_columns(columns, matrix.name + '.', dataset,
                           types_.get_dataset_type(dataset.id));
        continue;
      }
      columns.push_back({.name = matrix.name,
                         .read_error = std::format(
                             "is a 2-D dataset of {} columns, which would give its group more "
                             "than {}; read {} as a separate table",
                             width, max_projected_columns, dataset.path)});
    }
    move_others_until(others.size());
  }

  Table& table_;
  Id file_;
  std::string path_;
  TypePool types_;
  std::vector<Matrix> matrices_;
  std::optional<hsize_t> row_count_;
  std::string first_description_;
};

void read_dataset(Table& table, const Dataset& dataset) {
  const Id type(H5Dget_type(dataset.id));
  const std::vector<hsize_t> shape = get_shape(dataset.id);
  if (H5Tget_class(type) == H5T_COMPOUND) {
    table.columns = list_compound_columns(dataset, type);
  } else if (shape.size() == 2 && !has_character_rows(dataset, type)) {
    add_matrix_columns(table.columns, "", dataset, type);
    table.has_names = false;
  } else {
    add_dataset_columns(table.columns, "value", dataset, type);
  }
}

void read_group(Table& table, const Id& file, const std::string& path, hid_t group) {
  if (const auto kind = read_text_attribute(group, "pandas_type")) {
    const auto rows = find_dataset(file, join_object_path(path, "table"));
    if (rows) return read_dataset(table, *rows);
    throw Error(
        std::format("{} is in pandas' fixed format; write it with format=\"table\"", table.name));
  }
  if (auto column = find_anndata_column(file, path, "value"))
    return table.columns.push_back(std::move(*column));
  GroupScanner(table, file, path).scan_members(group);
}

/// Returns the type and the attributes of `column`.
Field read_field(const ColumnSource& column) {
  try {
    const CellFormat format(column, column.name);
    Field field{"", format.get_data_type()};
    if (!format.attributes.empty()) field.details->attributes = format.attributes;
    return field;
  } catch (const Error&) {
    return {.name = "", .type = DataType::string};  // A job that reads the column gets the error.
  }
}

}  // namespace

Table::Table(std::string_view path) {
  const std::string file_path(get_file_path(path));
  const std::string object_path(file_path == path ? "/" : path.substr(file_path.size() + 1));
  name = file_path + ':' + object_path;
  disable_error_printing();
  const Id file = open_for_reading(file_path);
  if (const auto dataset = find_dataset(file, object_path)) {
    read_dataset(*this, *dataset);
  } else if (const auto group = find_group(file, object_path)) {
    read_group(*this, file, object_path, *group);
  } else if (const std::string read_error = get_link_error(file, object_path);
             !read_error.empty()) {
    throw Error(name + ' ' + read_error);
  }
  if (columns.empty()) {
    throw Error(std::format("{} has no table at {}; it has {}", file_path, object_path,
                            list_contents(file)));
  }
  const HyperslabReader* previous = nullptr;
  for (const ColumnSource& column : columns) {
    // The columns of one HyperslabReader are adjacent.
    if (!column.hyperslab ||
        std::exchange(previous, column.hyperslab.get()) == column.hyperslab.get())
      continue;
    ++hyperslab_count;
    row_count = column.hyperslab->get_row_count();
    row_bytes += column.hyperslab->get_row_bytes();
    chunk_row_count = std::max(chunk_row_count, column.hyperslab->get_chunk_row_count());
  }
  if (hyperslab_count == 0)
    throw Error(std::format("column {} of {} {}", columns[0].name, name, columns[0].read_error));
}

Schema Table::read_schema() const {
  Schema schema;
  const ColumnSource* previous = nullptr;
  for (const ColumnSource& column : columns) {
    const bool has_previous_format = previous != nullptr && column.hyperslab &&
                                     column.conventions == previous->conventions &&
                                     hid_t{column.type} == hid_t{previous->type};
    schema.fields.push_back(has_previous_format ? schema.fields.back() : read_field(column));
    if (has_names) schema.fields.back().name = column.name;
    previous = &column;
  }
  return schema;
}

}  // namespace millrace::hdf5
