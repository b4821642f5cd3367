// A loop of stages: the PageRank of each page in a list of links, one `FROM TO` on each line.
//
//   mpirun pagerank links.txt -D rounds=30 -o ranks
#include <cstdint>
#include <millrace/millrace.hpp>
#include <string_view>

namespace mr = millrace;

namespace {

using Page = std::string_view;

/// A page's rank and how many links it has, which come before its links in each round.
struct State {
  double rank = 0;
  std::uint64_t links = 0;
};

/// What a page's reducer is told: the page's State, or else one of its links.
struct Message {
  State state;
  Page target;
};

mr::Kept<Page, Message> read_links(const mr::Job& job) {
  return job.rows({"1", "2"})
      .map<Page, Message>([](const mr::Row& row, auto& emit) {
        emit(row[0], {{}, row[1]});
      })
      .keep();
}

/// Gives each page's rank to its links in equal shares, and adds up what each page gets.
auto spread(const mr::Kept<Page, State>& pages, const mr::Kept<Page, Message>& links) {
  const auto states = pages.map([](Page page, State state, auto& emit) {
    emit(page, Message{state, {}});
  });
  return states.followed_by(links)
      .map<Page, Message>([](Page page, const Message& told, auto& emit) { emit(page, told); })
      .group<Page, double>([](Page page, mr::Values<Message>& messages, auto& emit) {
        auto message = messages.begin();
        const State state = message->state;
        emit(page, 0);
        while (++message != messages.end())
          emit(message->target, state.rank / static_cast<double>(state.links));
      })
      .reduce(std::plus{});
}

void pagerank(mr::Job& job) {
  const double damping = job.param("damping", 0.85);
  const auto links = read_links(job);
  const auto link_counts = links
                               .map<Page, std::uint64_t>([](Page page, Message link, auto& emit) {
                                 emit(page, 1);
                                 emit(link.target, 0);
                               })
                               .reduce(std::plus{})
                               .keep();
  std::uint64_t own_pages = 0;
  link_counts.for_each([&](Page, std::uint64_t) { ++own_pages; });
  const auto page_count = static_cast<double>(job.total(own_pages));

  auto pages = link_counts
                   .map<Page, State>([&](Page page, std::uint64_t count, auto& emit) {
                     emit(page, {1 / page_count, count});
                   })
                   .keep();
  for (int round = job.param("rounds", 20); round > 0; --round) {
    // A page with no links gives its rank to all.
    const auto stranded = pages
                              .map<int, double>([](Page, State state, auto& emit) {
                                if (state.links == 0) emit(0, state.rank);
                              })
                              .reduce(std::plus{})
                              .collect();
    const double base =
        (1 - damping + damping * (stranded.empty() ? 0 : stranded[0].second)) / page_count;
    const auto ranks = spread(pages, links).map([&](Page page, double got, auto& emit) {
      emit(page, State{base + damping * got, 0});
    });
    pages = pages.map([](Page page, State old, auto& emit) {
                   emit(page, State{0, old.links});
                 })
                .followed_by(ranks)
                .map<Page, State>([](Page page, State state, auto& emit) { emit(page, state); })
                .reduce([](State a, State b) {
                  return State{a.rank + b.rank, a.links + b.links};
                })
                .keep();
  }
  pages.map([](Page page, State state, auto& emit) { emit(page, state.rank); })
      .write({"page", "rank"});
}

}  // namespace

int main(int argc, char** argv) { return mr::run(argc, argv, pagerank); }
