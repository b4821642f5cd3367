// MR-MPI behind lambdas and string views, with the settings under which it is fastest.
#pragma once

#include <mpi.h>
#include <mrmpi/keyvalue.h>
#include <mrmpi/mapreduce.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files.hpp"

namespace bench {

using MAPREDUCE_NS::KeyValue;
using MAPREDUCE_NS::MapReduce;

inline std::uint64_t get_rank_count() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return static_cast<std::uint64_t>(ranks);
}

// Collective. Pairs stay in memory only if they fit one page, but grouping them clears a table
// as large as a page, so the page is sized to the data rather than made huge.
inline void set_page_size(MapReduce& engine, std::uint64_t bytes_on_this_rank) {
  std::uint64_t bytes = 0;
  MPI_Allreduce(&bytes_on_this_rank, &bytes, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
  engine.memsize = 16 + static_cast<int>(bytes >> 20);
  engine.freepage = 0;
  engine.set_fpath(fs::temp_directory_path().c_str());
}

// Collective. Calls visit(text) on this rank's part of a file, about 4 MiB of complete lines at a
// time. MR-MPI's splitter needs a bound on a line's length.
template <class Visit>
void for_each_chunk(std::string path, Visit visit) {
  constexpr std::uint64_t chunk_bytes = 4 << 20;
  constexpr int max_line_size = 64 << 10;
  const std::uint64_t ranks = get_rank_count();
  const auto chunks = static_cast<int>(ranks * (1 + fs::file_size(path) / ranks / chunk_bytes));
  const auto call = [](int, char* text, int size_with_nul, KeyValue*, void* state) {
    (*static_cast<Visit*>(state))(std::string_view(text, text + size_with_nul - 1));
  };
  char* name = path.data();
  MapReduce(MPI_COMM_WORLD).map(chunks, 1, &name, 0, 0, '\n', max_line_size, call, &visit);
}

// Collective. Calls map(task, pairs) once for each task, on some rank.
template <class Map>
void map_tasks(MapReduce& engine, std::size_t tasks, Map map) {
  const auto call = [](int task, KeyValue* pairs, void* state) {
    (*static_cast<Map*>(state))(static_cast<std::size_t>(task), *pairs);
  };
  engine.map(static_cast<int>(tasks), call, &map);
}

template <class Value>
void emit(KeyValue& pairs, std::string_view key, Value value) {
  // MR-MPI only reads the key, though its signature does not say so.
  pairs.add(const_cast<char*>(key.data()), static_cast<int>(key.size()),
            reinterpret_cast<char*>(&value), sizeof value);
}

// Copies out a key's values, which MR-MPI does not align to their type.
template <class Value>
void gather_values(char* bytes, int count, int* sizes, std::vector<Value>& values) {
  const auto append = [&] {
    const std::size_t old_size = values.size();
    values.resize(old_size + static_cast<std::size_t>(count));
    std::memcpy(values.data() + old_size, bytes, (values.size() - old_size) * sizeof(Value));
  };
  values.clear();
  if (bytes != nullptr) return append();

  // The values overflowed a page. MR-MPI then passes itself instead of their sizes.
  auto* engine = reinterpret_cast<MapReduce*>(sizes);
  int blocks = 0;
  engine->multivalue_blocks(blocks);
  for (int block = 0; block < blocks; ++block) {
    count = engine->multivalue_block(block, &bytes, &sizes);
    append();
  }
}

// Collective. Shuffles the pairs, then calls reduce(key, values) for each key on this rank.
template <class Value, class Reduce>
void reduce_by_key(MapReduce& engine, Reduce reduce) {
  struct State {
    Reduce& reduce;
    std::vector<Value> values;
  } state{reduce, {}};
  const auto call = [](char* key, int key_size, char* bytes, int count, int* sizes, KeyValue*,
                       void* opaque) {
    State& self = *static_cast<State*>(opaque);
    gather_values(bytes, count, sizes, self.values);
    self.reduce(std::string_view(key, key + key_size), std::span(self.values));
  };
  engine.collate(nullptr);
  engine.reduce(call, &state);
}

}  // namespace bench
