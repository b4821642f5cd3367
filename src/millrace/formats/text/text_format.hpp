// The base of the input formats whose files consist of lines.
#pragma once

#include "millrace/formats/input_format.hpp"
#include "millrace/io/codec_detection.hpp"

namespace millrace {

/// A text file is split at byte offsets, unless it is compressed or transcoded.
class TextFormat : public InputFormat {
 public:
  bool is_text() const final { return true; }

  FileExtent measure_file(const InputFile& /*file*/, const ByteSource& source) const final {
    return {.size = source.size, .is_splittable = !is_encoded(source)};
  }

 protected:
  ~TextFormat() = default;
};

}  // namespace millrace
