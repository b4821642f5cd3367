// The grouping of ranks into nodes, and the memory that a node's ranks share.
#pragma once

#include <memory>
#include <span>

#include "millrace/mpi/communicator.hpp"
#include "millrace/os/shared_memory.hpp"

namespace millrace {

/// A part of a Communicator; see Communicator::get_topology().
class Topology {
 public:
  /// Collective. Borrows both.
  Topology(Communicator& communicator, const boost::mpi::communicator& native);
  ~Topology();

  /// The number of ranks on this node.
  int get_node_rank_count() const;

  /// Collective: creates a memory segment on each node, and attaches the node's ranks to it.
  SharedMemory create_shared_memory();

  /// After create_shared_memory(): whether this rank created its segment, and so must fill it.
  bool is_node_leader() const { return is_node_leader_; }

  /// After create_shared_memory(): the index of this rank's leader among all leaders.
  int get_node_index() const { return node_index_; }

  /// Collective: broadcasts `bytes`, which is in such a segment, from one node to all others.
  void broadcast_to_nodes(std::span<char> bytes, int source_node_index = 0);

 private:
  Communicator& communicator_;
  const boost::mpi::communicator& native_;
  std::unique_ptr<boost::mpi::communicator> node_;
  /// Set by the first create_shared_memory(): all leaders or, on other ranks, all non-leaders.
  std::unique_ptr<boost::mpi::communicator> leaders_;
  bool is_node_leader_ = true;
  int node_index_ = 0;
};

}  // namespace millrace
