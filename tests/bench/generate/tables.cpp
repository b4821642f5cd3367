// Tab-separated tables, for join, filter and sort.

#include <algorithm>
#include <format>
#include <span>

#include "generate/distinct.hpp"
#include "generate/inputs.hpp"
#include "generate/vocabulary.hpp"

namespace bench {
namespace {

std::vector<std::string> make_dates() {
  std::vector<std::string> dates;
  for (int month = 1; month <= 12; ++month) {
    for (int day = 1; day <= 28; ++day)
      dates.push_back(std::format("2014-{:02}-{:02}", month, day));
  }
  return dates;
}

// Every second of one day.
std::vector<std::string> make_timestamps() {
  std::vector<std::string> stamps(24 * 3600);
  for (std::size_t second = 0; second < stamps.size(); ++second) {
    stamps[second] =
        std::format("20140104{:02}{:02}{:02}", second / 3600, second / 60 % 60, second % 60);
  }
  return stamps;
}

// The first 8 of an IMEI's 15 digits name the phone's model, so many phones share them.
std::vector<std::uint64_t> make_imeis(Random& random, std::size_t count) {
  const auto models =
      make_distinct(50, [&](std::size_t) { return random.between(86'000'000, 86'999'999); });
  return make_distinct(count, [&](std::size_t) {
    const std::uint64_t model = random.pick(models);
    return model * 10'000'000 + random.below(10'000'000);
  });
}

// Writes a number in [integer_part, integer_part + 1) with two decimals.
void write_degrees(Writer& out, Random& random, std::string_view integer_part) {
  const std::uint64_t hundredths = random.below(100);
  out.write(integer_part, '.', hundredths / 10, hundredths % 10);
}

}  // namespace

void generate_join(const Request& request) {
  Random random(5);
  // The ids are sparse and unordered. The last hundredth log in but are not in the table.
  const std::size_t known = request.scaled(1'000'000);
  const std::uint64_t last_uid = std::max<std::uint64_t>(10 * known, 10'000'000) - 1;
  const auto uids = make_distinct(known + known / 99,
                                  [&](std::size_t) { return random.between(1'000'000, last_uid); });

  Writer users(request.directory / "users");
  users.write("uid\tuname\n");
  for (const std::uint64_t uid : std::span(uids).first(known)) {
    users.write(uid, '\t', make_random_word(random, random.between(4, 14)), '\n');
  }
  users.close();

  Writer sexes(request.directory / "sexes");
  sexes.write("sexid\tsex\n0\tunknown\n1\tmale\n2\tfemale\n");
  sexes.close();

  const auto dates = make_dates();
  Writer logins(request.directory / "logins");
  logins.write("uid\tsexid\tlogindate\n");
  for (auto rows = request.scaled(48'000'000); rows > 0; --rows) {
    const std::uint64_t uid = random.pick(uids);
    const std::uint64_t sexid = random.below(3);
    logins.write(uid, '\t', sexid, '\t', random.pick(dates), '\n');
  }
  logins.close();
}

void generate_filter(const Request& request) {
  Random random(6);
  const auto imeis = make_imeis(random, 100'000);

  Writer keys(request.directory / "keys");
  for (const std::uint64_t imei : std::span(imeis).first(10'000)) keys.write(imei, '\n');
  keys.close();

  const auto timestamps = make_timestamps();
  Writer records(request.directory / "records");
  while (records.size() < request.scaled(1'000'000'000)) {
    records.write(random.pick(imeis), '_');
    records.write(random.pick(timestamps), '\t');
    write_degrees(records, random, "39");
    records.write('\t');
    write_degrees(records, random, "116");
    records.write('\t', random.below(121), '\n');
  }
  records.close();
}

void generate_sales(const Request& request, std::uint64_t groups) {
  Random random(9);
  Writer sales(request.directory / "sales");
  sales.write("key,quantity,price\n");
  for (std::uint64_t row = 0; sales.size() < request.scaled(1'000'000'000); ++row) {
    // Every key occurs, in a scattered order. Sums of quarters are exact in any order, so that
    // the results can be compared.
    const std::uint64_t key = row < groups ? row * 7'368'787 % groups : random.below(groups);
    sales.write("id", key, ',', random.between(1, 99), ',');
    sales.write(random.below(1000), '.');
    sales.write(25 * random.below(4), '\n');
  }
  sales.close();
}

void generate_sort(const Request& request) {
  Random random(8);
  Writer lines(request.directory / "lines");
  for (std::uint64_t line = 0; line < request.scaled(10'000'000); ++line) {
    for (int i = 0; i < 10; ++i) lines.write(static_cast<char>('0' + random.below(75)));
    const auto filler = static_cast<char>('A' + random.below(26));
    lines.write(std::format("  {:032X}  ", line), std::string(53, filler), '\n');
  }
  lines.close();
}

}  // namespace bench
