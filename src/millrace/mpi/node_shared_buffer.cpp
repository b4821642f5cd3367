#include "millrace/mpi/node_shared_buffer.hpp"

#include "millrace/mpi/topology.hpp"

namespace millrace {

NodeSharedBuffer::NodeSharedBuffer(Communicator& communicator,
                                   const std::function<void(const File&)>& write,
                                   const std::function<void(std::uint64_t size)>& check_size)
    : communicator_(&communicator), memory_(communicator.get_topology().create_shared_memory()) {
  if (communicator.is_root()) write(memory_.file());
  const std::uint64_t size =
      communicator.all_reduce_sum(communicator.is_root() ? memory_.file().size() : 0);
  check_size(size);
  if (communicator.get_topology().is_node_leader()) memory_.reserve(size);
  const std::span<char> contents = memory_.map_contents(size);
  communicator.get_topology().broadcast_to_nodes(contents);
  bytes_ = {contents.data(), contents.size()};
}

std::string_view NodeSharedBuffer::get_or_build_segment(
    std::string_view id, const std::function<void(SharedMemory::SegmentBuilder&)>& build) {
  return memory_.get_or_build_segment(id, build, [this] { communicator_->poll(); });
}

}  // namespace millrace
