#include "millrace/runtime/cache/collective_hash_table.hpp"

#include <algorithm>
#include <ranges>

#include "millrace/mpi/topology.hpp"
#include "millrace/runtime/context.hpp"

namespace millrace {

CollectiveHashTable::CollectiveHashTable(Context& context, std::string name,
                                         std::size_t field_count)
    : context_(context), name_(std::move(name)), field_count_(field_count) {
  if (!context.get_communicator().is_root()) return;
  local_chunks_.emplace_back();
  BroadcastHashTable::append_miss_row(rows_, field_count);
}

CollectiveHashTable::~CollectiveHashTable() { context_.get_budget().remove_cached(charged_bytes_); }

void CollectiveHashTable::begin_chunk(std::uint64_t number) {
  // Chunk 0 is the row of a miss.
  local_chunks_.push_back({.number = number + 1, .offset = rows_.size()});
}

void CollectiveHashTable::check_capacity(std::size_t rank_count) const {
  context_.get_budget().check_capacity(
      BroadcastHashTable::get_segment_size({rows_.size(), row_count_}) * rank_count, name_);
}

void CollectiveHashTable::finish_table() {
  Communicator& communicator = context_.get_communicator();
  Topology& topology = communicator.get_topology();
  SharedMemory& memory = memory_.emplace(topology.create_shared_memory());
  const std::vector<Chunk> chunks = gather_chunks();
  const BroadcastHashTable::RowExtent extent{communicator.all_reduce_sum(rows_.size()),
                                             communicator.all_reduce_sum(row_count_), field_count_};
  const std::uint64_t size = BroadcastHashTable::get_segment_size(extent);
  context_.get_budget().check_capacity(size, name_);
  context_.get_budget().add_cached(charged_bytes_ = size);
  if (topology.is_node_leader()) memory.reserve(size);
  communicator.barrier();

  const std::span segment = memory.map_contents(size);
  move_local_chunks(chunks, segment);
  broadcast_chunks(chunks, segment);
  if (topology.is_node_leader()) {
    collapse_to_huge_pages(segment);
    BroadcastHashTable::build_index(segment, extent, [&] { communicator.poll(); });
  }
  communicator.barrier();
  table_.emplace(collapse_to_huge_pages(segment));
}

std::vector<CollectiveHashTable::Chunk> CollectiveHashTable::gather_chunks() {
  Communicator& communicator = context_.get_communicator();
  for (std::uint64_t end = rows_.size(); Chunk& chunk : local_chunks_ | std::views::reverse) {
    chunk.size = std::exchange(end, chunk.offset) - chunk.offset;
    chunk.rank = communicator.rank();
    chunk.node_index = communicator.get_topology().get_node_index();
  }
  std::erase_if(local_chunks_, [](const Chunk& chunk) { return chunk.size == 0; });
  const auto chunks_by_rank = communicator.gather(local_chunks_);
  return communicator.from_root([&] {
    std::vector<Chunk> chunks(std::from_range, chunks_by_rank | std::views::join);
    std::ranges::sort(chunks, {}, &Chunk::number);
    // Merging the consecutive chunks of a rank lets it fill complete huge pages.
    std::vector<Chunk> merged;
    for (const Chunk& chunk : chunks) {
      if (!merged.empty() && merged.back().rank == chunk.rank &&
          merged.back().offset + merged.back().size == chunk.offset) {
        merged.back().size += chunk.size;
      } else {
        merged.push_back(chunk);
      }
    }
    return merged;
  });
}

// It proceeds by huge pages, so that no row is resident twice.
void CollectiveHashTable::move_local_chunks(std::span<const Chunk> chunks,
                                            std::span<char> segment) {
  Communicator& communicator = context_.get_communicator();
  std::uint64_t end = 0;
  for (const Chunk& chunk : chunks) {
    std::uint64_t offset = std::exchange(end, end + chunk.size);
    if (chunk.rank != communicator.rank()) continue;
    for (const char* source = rows_.data() + chunk.offset; offset < end;) {
      const std::size_t size = std::min(end, round_up(offset + 1, huge_page_bytes)) - offset;
      collapse_to_huge_pages(segment.subspan(offset, size));
      move_bytes(&segment[offset], {source, size});
      source += size;
      offset += size;
      communicator.poll();
    }
  }
  rows_ = Buffer();
}

void CollectiveHashTable::broadcast_chunks(std::span<const Chunk> chunks,
                                           std::span<char> segment) const {
  const auto has_same_node = [](const Chunk& a, const Chunk& b) {
    return a.node_index == b.node_index;
  };
  for (const auto group : chunks | std::views::chunk_by(has_same_node)) {
    std::uint64_t size = 0;
    for (const Chunk& chunk : group) size += chunk.size;
    context_.get_communicator().get_topology().broadcast_to_nodes(segment.first(size),
                                                                  group.front().node_index);
    segment = segment.subspan(size);
  }
}

}  // namespace millrace
