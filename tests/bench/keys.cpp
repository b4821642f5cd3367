// A user's jobs whose keys are not text. Each sums the quantities of a table of sales:
//
//   bench_keys integers SALES    by the price in cents
//   bench_keys structs SALES     by the integer part of the price, and the quantity
#include <cmath>
#include <cstdint>
#include <millrace/millrace.hpp>

namespace mr = millrace;

namespace {

struct Sale {
  std::int64_t quantity;
  double price;
};

struct Bracket {
  std::int64_t price;
  std::int64_t quantity;
};

template <class Key>
void sum_by(const mr::Job& job, Key (*get_key)(Sale)) {
  job.rows_as<Sale>({"quantity", "price"})
      .template map<Key, std::int64_t>(
          [get_key](Sale sale, auto& emit) { emit(get_key(sale), sale.quantity); })
      .reduce(std::plus{})
      .write();
}

void sum_by_integer(mr::Job& job) {
  sum_by<std::int64_t>(job, [](Sale sale) { return std::lround(100 * sale.price); });
}

void sum_by_struct(mr::Job& job) {
  sum_by<Bracket>(
      job, [](Sale sale) { return Bracket{static_cast<std::int64_t>(sale.price), sale.quantity}; });
}

}  // namespace

int main(int argc, char** argv) {
  return mr::run(
      argc, argv,
      {{"integers", "", "", {}, sum_by_integer}, {"structs", "", "", {}, sum_by_struct}});
}
