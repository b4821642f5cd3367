#include "millrace/mpi/topology.hpp"

#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/serialization/string.hpp>
#include <format>

#include "millrace/util/error.hpp"

namespace millrace {

Topology::Topology(Communicator& communicator, const boost::mpi::communicator& native)
    : communicator_(communicator), native_(native) {
  MPI_Comm node = MPI_COMM_NULL;
  BOOST_MPI_CHECK_RESULT(MPI_Comm_split_type,
                         (native, MPI_COMM_TYPE_SHARED, native.rank(), MPI_INFO_NULL, &node));
  node_ = std::make_unique<boost::mpi::communicator>(node, boost::mpi::comm_take_ownership);
}

Topology::~Topology() = default;

int Topology::get_node_rank_count() const { return node_->size(); }

SharedMemory Topology::create_shared_memory() {
  std::optional<SharedMemory> memory;
  SharedMemory::Handle handle;
  if (node_->rank() == 0) handle = memory.emplace().handle();
  communicator_.barrier();
  boost::mpi::broadcast(*node_, handle.path, 0);
  boost::mpi::broadcast(*node_, handle.inode, 0);
  if (!memory && (!leaders_ || !is_node_leader_)) {
    if (auto attached = SharedMemory::attach(handle)) {
      memory.emplace(std::move(*attached));
      is_node_leader_ = false;
    } else if (leaders_) {
      throw Error(std::format("rank {} cannot attach to shared memory {} (inode {})",
                              native_.rank(), handle.path, handle.inode));
    }
  }
  // A rank that cannot attach, such as one in a separate container, is a leader with a private
  // copy.
  if (!memory) memory.emplace();
  communicator_.barrier();
  if (!leaders_) {
    leaders_ = std::make_unique<boost::mpi::communicator>(native_.split(is_node_leader_ ? 0 : 1));
    node_index_ = leaders_->rank();
    boost::mpi::broadcast(*node_, node_index_, 0);
    if (is_node_leader_) node_index_ = leaders_->rank();
  }
  return std::move(*memory);
}

void Topology::broadcast_to_nodes(std::span<char> bytes, int source_node_index) {
  communicator_.barrier();
  if (is_node_leader_)
    communicator_.get_exchange().broadcast_bytes(*leaders_, bytes, source_node_index);
  communicator_.barrier();
}

}  // namespace millrace
