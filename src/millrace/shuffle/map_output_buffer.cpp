#include "millrace/shuffle/map_output_buffer.hpp"

#include "millrace/shuffle/shuffle_context.hpp"

namespace millrace {

std::size_t get_table_quota(const ShuffleContext& shuffle_context) {
  return shuffle_context.quotas.table;
}

std::size_t get_side_table_quota(const ShuffleContext& shuffle_context) {
  return shuffle_context.quotas.side_table;
}

}  // namespace millrace
