// A read-only buffer that is broadcast from rank 0, with one copy per node.
#pragma once

#include <functional>
#include <string_view>

#include "millrace/mpi/communicator.hpp"
#include "millrace/os/shared_memory.hpp"

namespace millrace {

/// MPI_Bcast copies the bytes to the leader of each node, whose other ranks map the same memory.
class NodeSharedBuffer {
 public:
  /// Collective. `write` fills the file on rank 0 only. Every rank then calls `check_size`, which
  /// rejects the buffer by throwing.
  NodeSharedBuffer(
      Communicator& communicator, const std::function<void(const File&)>& write,
      const std::function<void(std::uint64_t size)>& check_size = [](std::uint64_t) {});

  /// Followed by padding for vector loads.
  std::string_view bytes() const { return bytes_; }

  /// Not collective: returns the segment named `id`, which the first rank of the node to request it
  /// builds.
  std::string_view get_or_build_segment(
      std::string_view id, const std::function<void(SharedMemory::SegmentBuilder&)>& build);

 private:
  Communicator* communicator_;
  SharedMemory memory_;
  std::string_view bytes_;
};

}  // namespace millrace
