// The generated inputs. Each function writes the files that its comment names.
#pragma once

#include <cstdint>

#include "files.hpp"

namespace bench {

struct Request {
  fs::path directory;
  std::uint64_t percent;

  std::uint64_t scaled(std::uint64_t full_size) const { return full_size * percent / 100; }
};

// text, stopwords: 1 GB of 1 M words, Zipf; the 100 most frequent.
void generate_zipf(const Request& request);

// text, stopwords: 400 MB of 16 M words, each at least once, in random order; 100 of them.
void generate_distinct(const Request& request);

// text, stopwords: 500 MB of 1 M long, similar tokens, Zipf; the 100 most frequent.
void generate_urls(const Request& request);

// documents/: 300 MB of 1 M words, Zipf, in 20,000 files of very different sizes.
void generate_index(const Request& request);

// logins, users, sexes: 48 M rows, 1% of them with an unknown user; 1 M rows; 3 rows.
void generate_join(const Request& request);

// records, keys: 1 GB of positions of 100,000 phones; the IMEIs of 10,000 of them.
void generate_filter(const Request& request);

// lines: 1 GB of 100-byte lines, each ten random letters and its number.
void generate_sort(const Request& request);

// sales: 1 GB of CSV with a key, a quantity and a price; the key takes up to `groups` values.
void generate_sales(const Request& request, std::uint64_t groups);

}  // namespace bench
