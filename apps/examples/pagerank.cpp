// An iterative job: computes PageRank from an edge list with one `FROM TO` link on each line.
//
//   mpirun pagerank links.txt -D rounds=30 -o ranks
#include <cstdint>
#include <millrace/millrace.hpp>
#include <string_view>

namespace mr = millrace;

namespace {

using Page = std::string_view;

/// A page's current rank and out-degree.
struct State {
  double rank = 0;
  std::uint64_t link_count = 0;
};

/// A value in the join of pages and links: either the page's State or one outgoing link.
struct Message {
  State state;
  Page target;
};

mr::Kept<Page, Message> read_links(const mr::Job& job) {
  return job.rows({"1", "2"})
      .map<Page, Message>([](const mr::Row& row, auto& emit) { emit(row[0], {{}, row[1]}); })
      .keep();
}

/// Divides each page's rank equally among its links, and sums the contributions to each target.
/// Values keep their input order, so a page's State precedes its links.
auto distribute_ranks(const mr::Kept<Page, State>& pages, const mr::Kept<Page, Message>& links) {
  const auto states =
      pages.map([](Page page, State state, auto& emit) { emit(page, Message{state, {}}); });
  return states.followed_by(links)
      .map<Page, Message>(
          [](Page page, const Message& message, auto& emit) { emit(page, message); })
      .group<Page, double>([](Page page, mr::Values<Message>& messages, auto& emit) {
        auto message = messages.begin();
        const State state = message->state;
        emit(page, 0);
        while (++message != messages.end())
          emit(message->target, state.rank / static_cast<double>(state.link_count));
      })
      .reduce(std::plus{});
}

void run_pagerank(mr::Job& job) {
  const double damping = job.param("damping", 0.85);
  const auto links = read_links(job);
  const auto link_counts = links
                               .map<Page, std::uint64_t>([](Page page, Message link, auto& emit) {
                                 emit(page, 1);
                                 emit(link.target, 0);
                               })
                               .reduce(std::plus{})
                               .keep();
  std::uint64_t local_page_count = 0;
  link_counts.for_each([&](Page, std::uint64_t) { ++local_page_count; });
  const auto page_count = static_cast<double>(job.total(local_page_count));

  auto pages = link_counts
                   .map<Page, State>([&](Page page, std::uint64_t count, auto& emit) {
                     emit(page, {1 / page_count, count});
                   })
                   .keep();
  for (int round = job.param("rounds", 20); round > 0; --round) {
    // The rank of dangling pages, which have no outgoing links, is distributed over all pages.
    const auto dangling_rank = pages
                                   .map<int, double>([](Page, State state, auto& emit) {
                                     if (state.link_count == 0) emit(0, state.rank);
                                   })
                                   .reduce(std::plus{})
                                   .collect();
    const double base_rank =
        (1 - damping + damping * (dangling_rank.empty() ? 0 : dangling_rank[0].second)) /
        page_count;
    const auto ranks =
        distribute_ranks(pages, links).map([&](Page page, double contribution, auto& emit) {
          emit(page, State{base_rank + damping * contribution, 0});
        });
    pages =
        pages.map([](Page page, State old, auto& emit) { emit(page, State{0, old.link_count}); })
            .followed_by(ranks)
            .map<Page, State>([](Page page, State state, auto& emit) { emit(page, state); })
            .reduce([](State a, State b) {
              return State{a.rank + b.rank, a.link_count + b.link_count};
            })
            .keep();
  }
  pages.map([](Page page, State state, auto& emit) { emit(page, state.rank); })
      .write({"page", "rank"});
}

}  // namespace

int main(int argc, char** argv) { return mr::run(argc, argv, run_pagerank); }
