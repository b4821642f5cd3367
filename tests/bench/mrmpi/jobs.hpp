// The benchmark's jobs on MR-MPI. Each is collective, and writes this rank's lines unsorted.
#pragma once

#include <string>

#include "files.hpp"

namespace bench {

void run_wordcount(const std::string& text_path, const std::string& stopwords_path, Writer& out);

void run_index(const fs::path& directory, Writer& out);

void run_join(const std::string& logins_path, const std::string& users_path,
              const std::string& sexes_path, Writer& out);

void run_filter(const std::string& records_path, const std::string& keys_path, Writer& out);

}  // namespace bench
