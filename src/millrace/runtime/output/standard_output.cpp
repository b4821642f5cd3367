#include "millrace/runtime/output/standard_output.hpp"

#include "millrace/mpi/launcher/standard_streams.hpp"
#include "millrace/os/file.hpp"

namespace millrace {

void print_fragments(Communicator& communicator, std::span<const Fragment> fragments,
                     bool owns_standard_output) {
  std::optional<File> file;
  if (communicator.is_root() && owns_standard_output) file = open_launcher_stdout();
  if (!file) file = File::standard_output();
  for (const FragmentLocation& location : gather_fragment_locations(communicator, fragments)) {
    std::vector<std::uint64_t> send_sizes(static_cast<std::size_t>(communicator.size()));
    if (location.rank == communicator.rank()) send_sizes.front() = location.size;
    std::uint64_t sent_size = 0;
    communicator.exchange(
        send_sizes,
        [&](std::size_t, std::span<char> destination) {
          const Run& buffer = fragments[location.index].buffers.front();
          buffer.spill_buffer->read(buffer.begin + sent_size, destination);
          sent_size += destination.size();
        },
        [&](std::size_t, std::string_view bytes) { file->write(bytes); });
  }
  file->close();  // NFS may report a full disk only at close.
}

}  // namespace millrace
