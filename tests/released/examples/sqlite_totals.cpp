// A source of one's own: reads the table sales(item, amount) of a SQLite file by ranges of rows,
// and adds up the amounts of each item.
//
//   mpirun sqlite_totals shop.db -o totals
#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <millrace/millrace.hpp>
#include <string>
#include <vector>

namespace mr = millrace;

namespace {

/// Calls visit(sqlite3_stmt*) for each row that `sql` selects.
void query(const std::string& path, const std::string& sql, auto visit) {
  sqlite3* database = nullptr;
  sqlite3_stmt* row = nullptr;
  int status = sqlite3_open_v2(path.c_str(), &database, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> closer(database, sqlite3_close);
  if (status == SQLITE_OK) status = sqlite3_prepare_v2(database, sql.c_str(), -1, &row, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> finalizer(row, sqlite3_finalize);
  if (status == SQLITE_OK)
    while ((status = sqlite3_step(row)) == SQLITE_ROW) visit(row);
  if (status != SQLITE_DONE) throw mr::Error(path + ": " + sqlite3_errmsg(database));
}

struct RowRange {
  std::string path;
  std::int64_t first;
  std::int64_t last;
};

/// Row ids may have gaps, so ranges are cut by counting rows.
std::vector<RowRange> plan_splits(const mr::Job& job) {
  const auto rows_per_split = job.param<std::uint64_t>("rows_per_split", 100'000);
  if (rows_per_split == 0) throw mr::UsageError("-D rows_per_split must be above 0");
  std::vector<RowRange> ranges;
  for (const mr::InputFile file : job.inputs()) {
    const std::string path(file.path);
    std::uint64_t count = 0;
    query(path, "SELECT rowid FROM sales ORDER BY rowid", [&](sqlite3_stmt* row) {
      const std::int64_t id = sqlite3_column_int64(row, 0);
      if (count++ % rows_per_split == 0) ranges.push_back({path, id, id});
      ranges.back().last = id;
    });
  }
  return ranges;
}

void read_range(const RowRange& range, auto& emit) {
  query(range.path,
        "SELECT coalesce(item, ''), amount FROM sales WHERE rowid BETWEEN " +
            std::to_string(range.first) + " AND " + std::to_string(range.last),
        [&](sqlite3_stmt* row) {
          emit(reinterpret_cast<const char*>(sqlite3_column_text(row, 0)),
               sqlite3_column_double(row, 1));
        });
}

}  // namespace

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    // The source has no version, since a database can change in its log file alone.
    job.source(job.from_root([&] { return plan_splits(job); }),
               [](const RowRange& range, auto& emit) { read_range(range, emit); })
        .map<std::string_view, double>(
            [](std::string_view item, double amount, auto& emit) { emit(item, amount); })
        .reduce(std::plus{})
        .write({"item", "total"});
  });
}
