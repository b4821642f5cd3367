// The sample standard deviation and Pearson's correlation. They are computed from exact sums of the
// values and of their products, so there is no cancellation error.
#include <cmath>
#include <limits>
#include <memory>

#include "millrace/shuffle/statistic_definition.hpp"
#include "millrace/shuffle/statistics/product_sum.hpp"

namespace millrace {
namespace {

/// The sums of x and x * x and, for two arguments, those of y, y * y and x * y.
enum MomentIndex : std::uint8_t { sum_x, sum_xx, sum_y, sum_yy, sum_xy };

/// Integers accumulate in the state itself, and all other terms on the heap.
template <std::size_t argument_count>
class MomentState {
  static constexpr std::size_t sum_count = argument_count == 1 ? 2 : 5;
  using HeapSums = std::array<ProductSum, sum_count>;

 public:
  void update(const auto&... cells)
    requires(sizeof...(cells) == argument_count)
  {
    ++row_count_;
    if ((Number(cells).is_int64() && ...)) {
      add_integers(Number(cells).int64()...);
    } else if ((is_finite_double(Number(cells)) && ...)) [[likely]] {
      add_doubles(Number(cells).to_double()...);
    } else {
      add_numbers(Number(cells)...);
    }
  }

  void merge(const MomentState& other) {
    row_count_ += other.row_count_;
    has_non_finite_ |= other.has_non_finite_;
    for (std::size_t i = 0; i < sum_count; ++i) {
      add_integer_term(i, other.integer_sums_[i].get_value());
      if (other.heap_sums_) add_heap_term(i, (*other.heap_sums_)[i].compute_total());
    }
  }

  /// GCC would remove the calls of a function that only prefetches.
  [[gnu::always_inline]] void prefetch_heap() const {
    if (!heap_sums_) return;
    for (const ProductSum& sum : *heap_sums_) {
      __builtin_prefetch(&sum);
      __builtin_prefetch(std::bit_cast<const char*>(&sum) + 2 * sizeof(Int128));
    }
  }

  std::size_t get_heap_bytes() const { return heap_bytes_; }
  std::uint64_t get_row_count() const { return row_count_; }

  /// Returns n * sum(a * b) - sum(a) * sum(b), or NaN if a value was not finite.
  long double compute_comoment(MomentIndex a, MomentIndex b, MomentIndex products) const {
    if (has_non_finite_) return std::numeric_limits<long double>::quiet_NaN();
    return (Dyadic(row_count_) * compute_sum(products) - compute_sum(a) * compute_sum(b))
        .to_long_double();
  }

  void encode_to(Buffer& output) const {
    encode<EncodingMode::unordered>(
        output, std::tuple(row_count_, has_non_finite_, integer_sums_, heap_sums_ != nullptr));
    if (!heap_sums_) return;
    for (const ProductSum& sum : *heap_sums_) sum.compute_total().encode_to(output);
  }

  void decode_from(Decoder& input) {
    *this = {};
    input.read_into<EncodingMode::unordered>(row_count_);
    input.read_into<EncodingMode::unordered>(has_non_finite_);
    input.read_into<EncodingMode::unordered>(integer_sums_);
    if (!input.read<EncodingMode::unordered, bool>()) return;
    for (std::size_t i = 0; i < sum_count; ++i)
      add_heap_term(i, input.read<EncodingMode::unordered, Dyadic>());
  }

 private:
  static bool is_finite_double(const Number& number) {
    // An integer that converts to less than 2^53 converts exactly.
    return std::abs(number.to_double()) <
           (number.is_integer() ? 0x1p53 : std::numeric_limits<double>::infinity());
  }

  /// Calls `add(index, a, b)` for the factors of each sum's term.
  template <class T>
  static void for_each_product(auto add, const T& one, const T& x, const auto&... y) {
    add(sum_x, x, one);
    add(sum_xx, x, x);
    ((add(sum_y, y, one), add(sum_yy, y, y), add(sum_xy, x, y)), ...);
  }

  [[gnu::flatten]] void add_integers(auto... values) {
    for_each_product([this](std::size_t index, std::int64_t a,
                            std::int64_t b) { add_integer_term(index, Int128{a} * b); },
                     std::int64_t{1}, values...);
  }

  void add_doubles(auto... values) {
    HeapSums& sums = get_heap_sums();
    for_each_product(
        [&](std::size_t index, FloatParts a, FloatParts b) {
          if (sums[index].try_add_product(a, b)) [[likely]]
            return;
          sums[index].move_window_and_add(a, b);
          update_heap_bytes();
        },
        FloatParts(1), FloatParts(values)...);
  }

  [[gnu::noinline]] void add_numbers(auto... numbers) {
    if (!(std::isfinite(numbers.to_double()) && ...)) {
      has_non_finite_ = true;
      return;
    }
    for_each_product([this](std::size_t index, const Dyadic& a,
                            const Dyadic& b) { add_heap_term(index, a * b); },
                     Dyadic(1), Dyadic(numbers)...);
  }

  void add_integer_term(std::size_t index, Int128 term) {
    Int128 sum = 0;
    if (__builtin_add_overflow(integer_sums_[index].get_value(), term, &sum)) [[unlikely]]
      return add_overflowing_term(index, term);
    integer_sums_[index].set_value(sum);
  }

  [[gnu::noinline]] void add_overflowing_term(std::size_t index, Int128 term) {
    add_heap_term(index, Dyadic(integer_sums_[index].get_value()));
    integer_sums_[index].set_value(term);
  }

  void add_heap_term(std::size_t index, const Dyadic& term) {
    get_heap_sums()[index].add_term(term);
    update_heap_bytes();
  }

  HeapSums& get_heap_sums() {
    if (!heap_sums_) [[unlikely]] {
      heap_sums_ = std::make_unique<HeapSums>();
      update_heap_bytes();
    }
    return *heap_sums_;
  }

  void update_heap_bytes() {
    std::size_t bytes = sizeof(HeapSums) + 16;
    for (const ProductSum& sum : *heap_sums_) bytes += sum.get_heap_bytes();
    heap_bytes_ = static_cast<std::uint32_t>(bytes);
  }

  Dyadic compute_sum(MomentIndex index) const {
    Dyadic sum(integer_sums_[index].get_value());
    if (heap_sums_) sum += (*heap_sums_)[index].compute_total();
    return sum;
  }

  std::uint64_t row_count_ = 0;
  std::uint32_t heap_bytes_ = 0;
  bool has_non_finite_ = false;
  std::unique_ptr<HeapSums> heap_sums_;
  std::array<PackedInt128, sum_count> integer_sums_{};
};

/// The sign of a NaN, which is printed, depends on the operation that produced it.
Number round_to_number(long double value) {
  return Number(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN()
                                  : static_cast<double>(value));
}

Number finalize_stddev(const MomentState<1>& state) {
  if (state.get_row_count() < 2) return {};
  const auto count = static_cast<long double>(state.get_row_count());
  return round_to_number(
      std::sqrt(state.compute_comoment(sum_x, sum_x, sum_xx) / (count * (count - 1))));
}

Number finalize_corr(const MomentState<2>& state) {
  if (state.get_row_count() == 0) return {};
  return round_to_number(state.compute_comoment(sum_x, sum_y, sum_xy) /
                         std::sqrt(state.compute_comoment(sum_x, sum_x, sum_xx) *
                                   state.compute_comoment(sum_y, sum_y, sum_yy)));
}

}  // namespace

constexpr StatisticDefinition stddev_definition{
    .name = "stddev",
    .describe_result = describe_fixed_type<DataType::float64>,
    .get_function = [](DataType) -> auto& {
      return get_state_function<MomentState<1>, finalize_stddev>();
    }};

constexpr StatisticDefinition corr_definition{
    .name = "corr",
    .argument_count = 2,
    .describe_result = describe_fixed_type<DataType::float64>,
    .get_function = [](DataType) -> auto& {
      return get_state_function<MomentState<2>, finalize_corr>();
    }};

}  // namespace millrace
