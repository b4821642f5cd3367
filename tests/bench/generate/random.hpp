// Seeded randomness in integer arithmetic. The standard's distributions and std::shuffle differ
// between libraries, and the inputs must be the same bytes everywhere. For the same reason, never
// draw twice in one argument list or sum: the order of evaluation is the compiler's choice.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

namespace bench {

// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  // The remainder's bias is negligible for bounds so far below 2^64.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  // Both ends are included.
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }

  bool one_in(std::uint64_t odds) { return below(odds) == 0; }

  template <class Items>
  const auto& pick(const Items& items) {
    return items[below(items.size())];
  }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

// Draws rank r, counted from 0, with probability proportional to 1 / (r + 1). Walker's alias
// method does it in constant time: every slot is equally likely, and is shared by two ranks.
class Zipf {
 public:
  explicit Zipf(std::size_t ranks) : slots_(ranks) {
    if (ranks == 0) throw std::invalid_argument("a Zipf distribution needs at least one rank");
    std::uint64_t total = 0;
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      slots_[rank] = {.weight = (std::uint64_t{1} << 44) / (rank + 1), .alias = rank};
      total += slots_[rank].weight;
    }
    capacity_ = total / ranks;

    std::vector<std::size_t> light;
    std::vector<std::size_t> heavy;
    const auto classify = [&](std::size_t rank) {
      (slots_[rank].weight < capacity_ ? light : heavy).push_back(rank);
    };
    for (std::size_t rank = 0; rank < ranks; ++rank) classify(rank);
    while (!light.empty() && !heavy.empty()) {
      Slot& slot = slots_[light.back()];
      slot.alias = heavy.back();
      light.pop_back();
      heavy.pop_back();
      slots_[slot.alias].weight -= capacity_ - slot.weight;
      classify(slot.alias);
    }
  }

  std::size_t draw(Random& random) const {
    const std::size_t rank = random.below(slots_.size());
    return random.below(capacity_) < slots_[rank].weight ? rank : slots_[rank].alias;
  }

 private:
  struct Slot {
    std::uint64_t weight;  // of capacity_; the remainder belongs to the alias
    std::size_t alias;
  };

  std::vector<Slot> slots_;
  std::uint64_t capacity_;
};

}  // namespace bench
