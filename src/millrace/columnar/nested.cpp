#include "millrace/columnar/nested.hpp"

#include "millrace/columnar/row_codec.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// A tag and a size. The tag is that of a `nested` cell whose size code is the NestedKind.
constexpr std::size_t container_header_size = 1 + sizeof(std::uint32_t);

}  // namespace

void NestedWriter::begin_container(NestedKind kind) {
  char* const header = bytes_.prepare_append(container_header_size);
  *header = static_cast<char>(std::to_underlying(DataType::nested) | std::to_underlying(kind) << 5);
  bytes_.commit_append(header + container_header_size);
  open_offsets_.push_back(bytes_.size());
}

void NestedWriter::end_container() {
  const std::size_t begin = open_offsets_.back();
  open_offsets_.pop_back();
  check_record_size(bytes_.size(), "a nested value");
  store(bytes_.data() + begin - sizeof(std::uint32_t),
        static_cast<std::uint32_t>(bytes_.size() - begin));
}

void NestedWriter::append_name(std::string_view name) {
  encode<EncodingMode::unordered>(bytes_, name);
}

void NestedWriter::append_null() {
  bytes_.commit_append(cell_codec::write_null(bytes_.prepare_append(1), DataType::string));
}

void NestedWriter::append_cell(const Column& column, std::size_t row) {
  if (column.type() != DataType::nested || column.is_null(row))
    return encode_cell(column, row, bytes_);
  bytes_.append(column.get_values<std::string_view>()[row]);
}

std::string_view NestedWriter::finish_value(Arena& arena) {
  const std::string_view value = arena.copy(bytes_.view());
  bytes_.clear_and_shrink();
  return value;
}

std::optional<NestedKind> NestedCursor::peek_kind() const {
  if (cell_codec::get_type(*next_) != DataType::nested || cell_codec::is_null(*next_))
    return std::nullopt;
  return static_cast<NestedKind>(static_cast<unsigned char>(*next_) >> 5);
}

std::string_view NestedCursor::read_name() {
  const std::size_t size = get_varint(next_);
  return {std::exchange(next_, next_ + size), size};
}

NestedCursor NestedCursor::read_children() {
  const std::string_view children(next_ + container_header_size, load<std::uint32_t>(next_ + 1));
  next_ += container_header_size + children.size();
  return NestedCursor(children);
}

Column NestedCursor::read_cell(ScalarBuffer& buffer) {
  if (!peek_kind()) return decode_cell(next_, buffer);
  const char* const begin = next_;
  read_children();
  return buffer.set_value(DataType::nested, std::string_view(begin, next_));
}

}  // namespace millrace
