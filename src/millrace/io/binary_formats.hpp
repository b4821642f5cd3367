// Recognizes binary formats by the first bytes of a file, `prefix`, which are at most
// `signature_size`. Where text could begin with a format's magic number, more evidence is required.
#pragma once

#include <cstddef>
#include <string_view>

namespace millrace {

/// The number of leading bytes that identify the format of a file.
inline constexpr std::size_t signature_size = 265;

bool is_zlib_stream(std::string_view prefix);

/// The `.lzma` format that preceded xz.
bool is_lzma_stream(std::string_view prefix);

/// If the file has a known format that cannot be read as text, returns a predicate to follow its
/// name in a message, such as "is an Avro file, not text". Otherwise returns an empty string.
std::string_view describe_unsupported_format(std::string_view prefix, std::string_view path);

}  // namespace millrace
