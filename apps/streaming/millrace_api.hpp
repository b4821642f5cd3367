// The public Millrace headers that Streaming is built on, and the `mr` namespace alias.
#pragma once

#include <millrace/formats/row_writer.hpp>
#include <millrace/formats/text/block_reader.hpp>
#include <millrace/io/byte_source.hpp>
#include <millrace/io/input_file.hpp>
#include <millrace/millrace.hpp>
#include <millrace/os/file.hpp>
#include <millrace/os/subprocess.hpp>
#include <millrace/shuffle/spool.hpp>
#include <millrace/storage/scratch_directory.hpp>

namespace apps::streaming {

namespace mr = millrace;

}  // namespace apps::streaming
