// The binary encoding of keys and values. Encoded keys have the same order under memcmp as the keys
// themselves, so sorting, merging and shuffling are independent of the key type.
//
//   unsigned   below 248: one byte; else 247 + n, then n big-endian bytes
//   signed     likewise from 0x80 up (one byte below 120); a negative v is the complement of ~v
//   float      big-endian, with the sign bit set if positive and all bits flipped if negative
//   string     in a value: length, bytes; last in a key: the bytes alone;
//              elsewhere in a key: the bytes with 00 as 00 FF, then 00 00
//   vector     01 before each element, then 00
//   compound   its fields in order; 00 if it has none
//   Descending the complement of its field's bytes
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <utility>

#include <boost/pfr/core.hpp>
#include <concepts>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>
#include "millrace/util/memory.hpp"

namespace millrace {

/// Wraps a key, or a field of one, so that it sorts in descending order.
template <class T>
struct Descending {
  T value;
};

/// The value type of a pair that has only a key.
struct Nothing {};

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;

template <class T>
concept Vector = is_instance<T, std::vector>;

template <class T>
concept TupleLike = requires { typename std::tuple_size<T>::type; };

/// A tuple, pair, array or plain struct.
template <class T>
concept Compound = TupleLike<T> || (std::is_class_v<T> && std::is_aggregate_v<T>);

/// A class that defines encode_to(Buffer&) and decode_from(Decoder&). It can be a value but not a
/// key.
template <class T>
concept SelfEncoding = requires { &T::encode_to; };

/// Returns a tuple of references to the fields of `compound`.
template <class T>
auto tie_fields(T& compound) {
  if constexpr (TupleLike<std::remove_const_t<T>>) {
    return std::apply([](auto&... fields) { return std::tie(fields...); }, compound);
  } else {
    return boost::pfr::structure_tie(compound);
  }
}

/// Whether T is one of `Candidates`, or contains one at any depth.
template <class T, class... Candidates>
constexpr bool contains_type() {
  if constexpr (Vector<T>) {
    return contains_type<typename T::value_type, Candidates...>();
  } else if constexpr (Compound<T>) {
    return []<class... Fields>(std::type_identity<std::tuple<Fields...>>) {
      // The first condition ends the recursion for a tree.
      return ((!std::same_as<std::remove_cvref_t<Fields>, std::vector<T>> &&
               contains_type<std::remove_cvref_t<Fields>, Candidates...>()) ||
              ...);
    }(std::type_identity<decltype(tie_fields(std::declval<T&>()))>{});
  } else {
    return (std::same_as<T, Candidates> || ...);
  }
}

/// Returns an estimate of the heap memory that the strings and vectors in `item` own.
template <class T>
std::size_t heap_bytes(const T& item) {
  constexpr std::size_t allocation_overhead = 24;
  if constexpr (std::is_trivially_destructible_v<T>) {
    return 0;
  } else if constexpr (SelfEncoding<T>) {
    return item.heap_bytes();
  } else if constexpr (Compound<T>) {
    return std::apply([](const auto&... fields) { return (heap_bytes(fields) + ...); },
                      tie_fields(item));
  } else {
    std::size_t bytes = item.capacity() * sizeof(typename T::value_type) + allocation_overhead;
    if constexpr (!std::is_trivially_destructible_v<typename T::value_type>) {
      for (const auto& element : item) bytes += heap_bytes(element);
    }
    return bytes;
  }
}

enum class EncodingMode {
  unordered,     ///< Does not preserve order; for values.
  ordered,       ///< Preserves order, and further fields may follow.
  ordered_last,  ///< Preserves order, and must be the last field.
};

inline constexpr std::size_t max_varint_size = 9;
inline constexpr unsigned max_one_byte_varint = 247;

/// Writes `number` to padded memory and returns the end. The first byte is at least `base`.
inline char* put_varint(char* output, std::uint64_t number, unsigned base = 0) {
  if (number <= max_one_byte_varint - base) [[likely]] {
    *output = static_cast<char>(base + number);
    return output + 1;
  }
  const unsigned size = 8 - static_cast<unsigned>(std::countl_zero(number)) / 8;
  *output = static_cast<char>(max_one_byte_varint + size);
  store(output + 1, std::byteswap(number << (64 - 8 * size)));
  return output + 1 + size;
}

/// Reads a result of put_varint() from padded memory and advances `input`. Each byte is first XORed
/// with `xor_mask`.
inline std::uint64_t get_varint(const char*& input, unsigned base = 0, std::uint64_t xor_mask = 0) {
  const unsigned first = (static_cast<unsigned char>(*input++) ^ xor_mask) & 0xFF;
  if (first <= max_one_byte_varint) [[likely]]
    return first - base;
  const unsigned size = first - max_one_byte_varint;
  return std::byteswap(load<std::uint64_t>(std::exchange(input, input + size)) ^ xor_mask) >>
         (64 - 8 * size);
}

namespace detail {

template <class T>
concept Integer = std::is_integral_v<T> && sizeof(T) <= 8;

template <class T>
concept Float = std::same_as<T, float> || std::same_as<T, double>;

template <Float T>
using FloatBits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

inline constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

constexpr EncodingMode get_field_mode(EncodingMode mode, bool is_last = false) {
  return mode == EncodingMode::ordered_last && !is_last ? EncodingMode::ordered : mode;
}

inline void complement(std::span<char> bytes) {
  for (char& byte : bytes) byte = static_cast<char>(~byte);
}

void write_escaped(Buffer& output, std::string_view text);
std::string_view read_escaped(const char*& input, const char* end, Arena& scratch);

template <Integer T>
void write_integer(Buffer& output, T number) {
  char* const begin = output.prepare_append(max_varint_size);
  if constexpr (std::is_unsigned_v<T>) {
    output.commit_append(put_varint(begin, number));
  } else {
    char* const end =
        put_varint(begin, static_cast<std::uint64_t>(number < 0 ? ~number : number), 0x80);
    if (number < 0) complement({begin, end});
    output.commit_append(end);
  }
}

template <EncodingMode mode, Float T>
void write_float(Buffer& output, T number) {
  if constexpr (mode != EncodingMode::unordered) {  // Normalizes -0 and NaN in a key.
    number = std::isnan(number) ? std::numeric_limits<T>::quiet_NaN() : number + T{0};
  }
  const auto bits = std::uint64_t{std::bit_cast<FloatBits<T>>(number)} << (64 - 8 * sizeof(T));
  char* const begin = output.prepare_append(sizeof(T));
  store(begin, std::byteswap((bits & top_bit) != 0 ? ~bits : bits | top_bit));
  output.commit_append(begin + sizeof(T));
}

/// Calls `visit<field_mode>(field)` for each field of `compound`.
template <EncodingMode mode, class T, class Visit>
void visit_fields(T& compound, Visit visit) {
  const auto fields = tie_fields(compound);
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    (visit.template operator()<get_field_mode(mode, i + 1 == sizeof...(i))>(std::get<i>(fields)),
     ...);
  }(std::make_index_sequence<std::tuple_size_v<decltype(fields)>>{});
}

template <class T>
concept Fieldless = Compound<T> && std::tuple_size_v<decltype(tie_fields(std::declval<T&>()))> == 0;

}  // namespace detail

/// Reverses the sort order of the fields from offset `begin` to the end of `bytes`, which must be
/// encoded with EncodingMode::ordered.
inline void reverse_order(Buffer& bytes, std::size_t begin) {
  detail::complement({bytes.data() + begin, bytes.size() - begin});
}

/// Appends the encoding of `item` to `output`.
template <EncodingMode mode, class T>
void encode(Buffer& output, const T& item) {
  if constexpr (Text<T> && mode == EncodingMode::ordered) {
    detail::write_escaped(output, item);
  } else if constexpr (Text<T>) {
    if constexpr (mode == EncodingMode::unordered) detail::write_integer(output, item.size());
    output.append(item);
  } else if constexpr (std::same_as<T, char>) {  // Sorts as unsigned, as in a string.
    output.push_back(item);
  } else if constexpr (detail::Integer<T>) {
    detail::write_integer(output, item);
  } else if constexpr (std::is_enum_v<T>) {
    detail::write_integer(output, static_cast<std::underlying_type_t<T>>(item));
  } else if constexpr (detail::Float<T>) {
    detail::write_float<mode>(output, item);
  } else if constexpr (is_instance<T, Descending> && mode != EncodingMode::unordered) {
    const std::size_t begin = output.size();
    encode<EncodingMode::ordered>(output, item.value);
    reverse_order(output, begin);
  } else if constexpr (SelfEncoding<T> && mode == EncodingMode::unordered) {
    item.encode_to(output);
  } else if constexpr (Vector<T>) {
    for (const auto& element : item) {
      output.push_back(1);
      encode<detail::get_field_mode(mode), typename T::value_type>(output, element);
    }
    output.push_back(0);
  } else if constexpr (detail::Fieldless<T>) {
    output.push_back(0);
  } else if constexpr (Compound<T>) {
    detail::visit_fields<mode>(item, [&]<EncodingMode field_mode>(const auto& field) {
      encode<field_mode>(output, field);
    });
  } else {
    static_assert(Compound<T>,
                  "a key or value must be a string, a number, an enum, or a tuple, array, vector "
                  "or plain struct of those");
  }
}

/// Returns the encoding of a complete key. A string is its own encoding; for other types it
/// replaces the contents of `scratch`.
template <class Key>
std::string_view encode_complete_key(Buffer& scratch, const Key& key) {
  if constexpr (Text<Key>) return key;
  scratch.clear();
  encode<EncodingMode::ordered_last>(scratch, key);
  return scratch.view();
}

/// Decodes the output of encode() from padded memory. A decoded string_view points into `bytes` or
/// into `scratch`.
class Decoder {
 public:
  Decoder(std::string_view bytes, Arena& scratch)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()), scratch_(&scratch) {}

  std::string_view get_remaining() const { return {next_, end_}; }
  bool done() const { return next_ == end_; }

  template <EncodingMode mode, class T>
  T read() {
    T item{};
    read_into<mode>(item);
    return item;
  }

  /// Like read(), but reuses the memory of the strings and vectors in `item`.
  template <EncodingMode mode, class T>
  void read_into(T& item) {
    if constexpr (Text<T>) {
      item = read_text<mode>();
    } else if constexpr (std::same_as<T, char>) {
      item = *next_++;
    } else if constexpr (detail::Integer<T>) {
      item = read_integer<T>();
    } else if constexpr (std::is_enum_v<T>) {
      item = static_cast<T>(read_integer<std::underlying_type_t<T>>());
    } else if constexpr (detail::Float<T>) {
      item = read_float<T>();
    } else if constexpr (is_instance<T, Descending> && mode != EncodingMode::unordered) {
      item.value = read_complemented<decltype(T::value)>();
    } else if constexpr (SelfEncoding<T>) {
      item.decode_from(*this);
    } else if constexpr (Vector<T>) {
      item.clear();
      while (*next_++ != 0)
        item.push_back(read<detail::get_field_mode(mode), typename T::value_type>());
    } else if constexpr (detail::Fieldless<T>) {
      ++next_;
    } else if constexpr (!Compound<T>) {
      __builtin_trap();  // Unreachable: the static_assert in encode() reports the unsupported type.
    } else {
      detail::visit_fields<mode>(item, [this]<EncodingMode field_mode>(auto& field) {
        this->read_into<field_mode>(field);
      });
    }
  }

 private:
  template <EncodingMode mode>
  std::string_view read_text() {
    if constexpr (mode == EncodingMode::ordered)
      return detail::read_escaped(next_, end_, *scratch_);
    const std::size_t size =
        mode == EncodingMode::unordered ? get_varint(next_) : get_remaining().size();
    return {std::exchange(next_, next_ + size), size};
  }

  template <class T>
  T read_integer() {
    if constexpr (std::is_unsigned_v<T>) return static_cast<T>(get_varint(next_));
    const std::uint64_t xor_mask =
        static_cast<unsigned char>(*next_) < 0x80 ? ~std::uint64_t{0} : 0;
    return static_cast<T>(get_varint(next_, 0x80, xor_mask) ^ xor_mask);
  }

  template <class T>
  T read_float() {
    const auto ordered =
        std::byteswap(load<std::uint64_t>(std::exchange(next_, next_ + sizeof(T))));
    const auto bits = (ordered & detail::top_bit) != 0 ? ordered ^ detail::top_bit : ~ordered;
    return std::bit_cast<T>(static_cast<detail::FloatBits<T>>(bits >> (64 - 8 * sizeof(T))));
  }

  template <class T>
  T read_complemented() {
    const std::size_t size = get_remaining().size();
    char* const copy = scratch_->allocate(size);
    detail::complement({copy, copy_to_padded(copy, get_remaining())});
    Decoder decoder({copy, size}, *scratch_);
    T item = decoder.read<EncodingMode::ordered, T>();
    next_ = end_ - decoder.get_remaining().size();
    return item;
  }

  const char* next_;
  const char* end_;
  Arena* scratch_;
};

/// Returns the encoding of `item` as a self-contained string, such as a message for another rank.
template <class T>
std::string serialize(const T& item) {
  Buffer bytes;
  encode<EncodingMode::unordered>(bytes, item);
  return std::string(bytes.view());
}

template <class T>
T deserialize(std::string message) {
  static_assert(!contains_type<T, std::string_view>(),
                "a std::string_view in T would point into the destroyed message");
  message.append(sizeof(std::uint64_t), '\0');
  Arena unused;
  return Decoder(message, unused).read<EncodingMode::unordered, T>();
}

}  // namespace millrace
