// A table job: joins sales with their stores, and totals the revenue of each region.
//
//   mpirun sales_by_region sales.csv -D stores=stores.csv -o regions.csv
#include <millrace/table.hpp>

namespace mr = millrace;

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    mr::read_table(job)
        .filter("quantity > 0")
        .join({.table = {job.param<std::string>("stores")},
               .left_key = "store",
               .type = mr::plan::Join::Type::inner})
        .group_by({"region"})
        .aggregate({{.statistic = mr::Measure::count, .name = "sale_count"},
                    {.statistic = mr::Measure::sum, .column = "amount", .name = "revenue"}})
        .write();
  });
}
