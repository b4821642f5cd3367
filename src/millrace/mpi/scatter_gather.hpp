#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "millrace/mpi/communicator.hpp"

namespace millrace {

/// Collective: rank 0 alone calls `lead(ask)`, while the others wait for its questions.
/// `ask(span<const Question>)` returns `answer(question)` for each, worked out by all ranks.
template <class Question, class Answer, class Lead>
void scatter_gather_requests(Communicator& communicator, Answer answer, Lead lead) {
  using Answers = std::vector<std::invoke_result_t<Answer, const Question&>>;
  const auto ask = [&](std::span<const Question> questions) {
    Answers answers;
    if (communicator.all_reduce_sum(questions.size()) == 0) return std::optional<Answers>();
    std::vector<std::vector<Question>> shares(static_cast<std::size_t>(communicator.size()));
    for (std::size_t i = 0; i < questions.size(); ++i)
      shares[i * shares.size() / questions.size()].push_back(questions[i]);
    shares = communicator.all_to_all(shares);
    for (const Question& question : shares.front()) {
      answers.push_back(answer(question));
      communicator.poll();
    }
    for (Answers& from_rank : communicator.gather(std::exchange(answers, {})))
      std::ranges::move(from_rank, std::back_inserter(answers));
    return std::optional(std::move(answers));
  };
  if (communicator.is_root()) {
    lead([&](std::span<const Question> questions) {
      return questions.empty() ? Answers() : *ask(questions);
    });
  }
  while (ask({})) {
  }
}

}  // namespace millrace
