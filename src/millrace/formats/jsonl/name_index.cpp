#include "millrace/formats/jsonl/name_index.hpp"

#include <algorithm>
#include <utility>

namespace millrace::jsonl {

std::uint32_t NameIndex::insert_name(std::string_view name) {
  // A low load factor ends most searches for an absent name at the first slot.
  if (names_.size() * 4 >= slots_.size()) {
    const std::vector<Slot> old_slots =
        std::exchange(slots_, std::vector<Slot>(std::max(slots_.size() * 2, 16UZ)));
    position_mask_ = slots_.size() - 1;
    for (const Slot& slot : old_slots)
      if (slot.index != not_found) insert_slot(slot);
  }
  const auto index = static_cast<std::uint32_t>(names_.size());
  names_.emplace_back(name);
  insert_slot({Key(name), index});
  return index;
}

void NameIndex::insert_slot(const Slot& slot) {
  std::size_t position = slot.key.compute_hash() >> 32;
  while (slots_[position & position_mask_].index != not_found) ++position;
  slots_[position & position_mask_] = slot;
}

}  // namespace millrace::jsonl
