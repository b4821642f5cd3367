// A map-side join: gives each login its user's name and sex from two cached tables.
//
//   mpirun join_logins login.txt --cache user.txt#users --cache sex.txt#sexes -o logins
#include <millrace/millrace.hpp>

namespace mr = millrace;

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    const auto users = job.cache("users").as_table("uid", {"uname"});
    const auto sexes = job.cache("sexes").as_table("sexid", {"sex"});
    job.row_batches({"uid", "sexid", "logindate"})
        .map([&](const mr::RowBatch& logins, auto& emit) {
          const auto user = users.find_many(logins.column(0));
          const auto sex = sexes.find_many(logins.column(1));
          const auto date = logins.column(2);
          // Where a table has no match, its fields are empty.
          for (std::size_t i = 0; i < logins.size(); ++i) emit(user[i][0], sex[i][0], date[i]);
        })
        .write({"uname", "sex", "logindate"});
  });
}
