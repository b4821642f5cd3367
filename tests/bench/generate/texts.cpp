// Running text, for wordcount and index.

#include <algorithm>
#include <format>
#include <numeric>

#include "generate/inputs.hpp"
#include "generate/vocabulary.hpp"

namespace bench {
namespace {

// Writes lines of varying length until the file has `bytes` bytes, or just over.
template <class NextWord>
void write_text(const fs::path& path, std::uint64_t bytes, Random& random, NextWord next_word) {
  Writer out(path);
  while (out.size() < bytes) {
    const std::uint64_t words = random.between(1, 24);
    for (std::uint64_t word = 1; word < words && out.size() < bytes; ++word) {
      out.write(next_word(), ' ');
    }
    out.write(next_word(), '\n');
  }
  out.close();
}

void write_stopwords(const Request& request, const Vocabulary& words) {
  Writer out(request.directory / "stopwords");
  for (std::size_t rank = 0; rank < 100; ++rank) out.write(words[rank], '\n');
  out.close();
}

void write_zipf_text(const Request& request, std::uint64_t bytes, Random& random,
                     const Vocabulary& words) {
  const Zipf ranks(words.size());
  write_text(request.directory / "text", bytes, random,
             [&]() -> std::string_view { return words[ranks.draw(random)]; });
  write_stopwords(request, words);
}

// Roughly log-normal, like the sizes of real documents: the largest are 500 times the smallest.
std::vector<std::uint64_t> make_document_sizes(Random& random, std::size_t count,
                                               std::uint64_t bytes) {
  std::vector<std::uint64_t> sizes(count);
  for (std::uint64_t& size : sizes) {
    size = random.between(256, 511);
    size <<= random.below(5);
    size <<= random.below(5);
  }
  const auto total = std::max<std::uint64_t>(std::reduce(sizes.begin(), sizes.end()), 1);
  for (std::uint64_t& size : sizes) size = size * bytes / total;
  return sizes;
}

}  // namespace

void generate_zipf(const Request& request) {
  Random random(1);
  const Vocabulary words = make_words(random, request.scaled(1'000'000));
  write_zipf_text(request, request.scaled(1'000'000'000), random, words);
}

void generate_urls(const Request& request) {
  Random random(2);
  // The text is too short to draw them all: about 1 M of these occur.
  const Vocabulary tokens = make_long_tokens(random, request.scaled(2'500'000));
  write_zipf_text(request, request.scaled(500'000'000), random, tokens);
}

void generate_distinct(const Request& request) {
  Random random(3);
  const Vocabulary words = make_words(random, request.scaled(16'000'000));

  // Every word once, then random repeats to make up the size.
  std::vector<std::string_view> tokens;
  std::uint64_t bytes = 0;
  while (bytes < request.scaled(400'000'000)) {
    tokens.emplace_back(tokens.size() < words.size() ? words[tokens.size()] : random.pick(words));
    bytes += tokens.back().size() + 1;
  }
  random.shuffle(tokens);

  // The last line may ask for one word more than there is.
  std::size_t next = 0;
  write_text(request.directory / "text", bytes, random,
             [&] { return tokens[next++ % tokens.size()]; });
  write_stopwords(request, words);
}

void generate_index(const Request& request) {
  Random random(4);
  const Vocabulary words = make_words(random, request.scaled(1'000'000));
  const Zipf ranks(words.size());
  const auto sizes =
      make_document_sizes(random, request.scaled(20'000), request.scaled(300'000'000));
  const fs::path directory = request.directory / "documents";
  fs::create_directory(directory);
  for (std::size_t number = 0; number < sizes.size(); ++number) {
    write_text(directory / std::format("{:05}.txt", number), sizes[number], random,
               [&]() -> std::string_view { return words[ranks.draw(random)]; });
  }
}

}  // namespace bench
