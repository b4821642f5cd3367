// The implementation of keep() and collect(), whose results stay in the program.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "millrace/api/detail/steps.hpp"
#include "millrace/runtime/stage_executor.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

class SegmentStore;

namespace detail {

/// T, or std::string if T is a std::string_view.
template <class T>
using Owned = std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;

/// The element type of the vector that collect<Types...>() returns.
template <class... Types>
struct CollectedItem {
  using Type = std::tuple<Owned<Types>...>;
};
template <class T>
struct CollectedItem<T> {
  using Type = Owned<T>;
};
template <class Key, class Value>
struct CollectedItem<Key, Value> {
  using Type = std::pair<Owned<Key>, Owned<Value>>;
};

using AppendItem = std::function<void(std::string_view)>;
/// Runs an action that reports its segments to the sink and appends each encoded item.
using CollectItems = std::function<void(SegmentSink&, const AppendItem&)>;

/// Collective: returns on all ranks the items of `run_action` in segment order, followed by the
/// terminator of a serialized vector.
std::string collect_items(Context& context, const CollectItems& run_action);

/// This rank's part of a persisted dataset, as blocks of encoded items. Copies share the data.
class PersistedBlocks {
 public:
  /// A step with its type erased, which receives blocks instead of items.
  struct Consumer {
    std::function<void(SegmentId)> begin_segment;
    std::function<void(std::string_view)> read_block;
    std::function<bool()> is_at_safepoint;
    std::function<void()> end_segment;
  };

  explicit PersistedBlocks(StageExecutor executor);

  /// Collective: runs the action that calls begin_segment() and append_item().
  void record(const std::function<void()>& run_flow) const;
  void begin_segment(SegmentId segment) const;
  void append_item(const auto&... fields) const {
    (encode<EncodingMode::unordered>(*open_block_, fields), ...);
    if (open_block_->size() >= block_bytes_) [[unlikely]]
      end_block();
  }

  /// Collective: runs a task for each segment of this rank.
  void replay(const Consumer& consumer) const;

 private:
  void end_block() const;

  StageExecutor executor_;
  std::shared_ptr<SegmentStore> store_;
  Buffer* open_block_;
  std::size_t block_bytes_;
};

/// The producer of a kept flow, which decodes the persisted items any number of times.
template <class... Types>
class PersistedSource {
 public:
  explicit PersistedSource(PersistedBlocks blocks) : blocks_(std::move(blocks)) {}

  void operator()(auto& next) const {
    const auto read_block = [&](std::string_view block) {
      Arena scratch;
      std::tuple<Types...> item{};
      for (Decoder decoder(block, scratch); !decoder.done();) {
        decoder.read_into<EncodingMode::unordered>(item);
        std::apply(next, std::as_const(item));
      }
    };
    blocks_.replay({.begin_segment = [&](SegmentId segment) { next.begin(segment); },
                    .read_block = read_block,
                    .is_at_safepoint = [&] { return next.is_at_safepoint(); },
                    .end_segment = [&] { next.end(); }});
  }

 private:
  PersistedBlocks blocks_;
};

}  // namespace detail
}  // namespace millrace
