// A failure on one rank ends the job on all, with its message and no output.
#include "support/support.hpp"

namespace millrace::test {
namespace {

class Failure : public InTempDirectory {
 protected:
  Failure() {
    std::string text;
    for (int line = 0; line < 100; ++line) text += std::format("{0} {0}\n", line);
    write_file("in", text);
  }

  static void expect_failure(std::function<void(Job&)> body, std::string_view message) {
    const Strings arguments{"in", "-D", "millrace.split_bytes=20", "-D", "millrace.block_bytes=20"};
    EXPECT_TRUE(failed(run_job(arguments, std::move(body)), 1, message));
    EXPECT_EQ(list_directory_names("."), Strings{"in"});
  }
};

auto read_numbers(const Job& job) {
  return job.lines().map<int, int>([](const Line& line, auto& emit) {
    for (const std::string_view word : line.words())
      emit(*parse_number<int>(word), *parse_number<int>(word));
  });
}

TEST_F(Failure, InAnyStepOfAnyStage) {
  for (const std::string step : {"mapper", "combiner", "reducer", "second reducer"}) {
    for (const int failing_number : {0, 50, 99}) {
      const auto fail_if_selected = [&](std::string_view current_step, int number) {
        if (current_step == step && number == failing_number)
          throw std::runtime_error("in the " + step);
        return number;
      };
      const auto body = [&](Job& job) {
        read_numbers(job)
            .map<int, int>(
                [&](int key, int, auto& emit) { emit(fail_if_selected("mapper", key), key); })
            .reduce([&](int a, int) { return fail_if_selected("combiner", a); })
            .map<int, int>(
                [&](int key, int, auto& emit) { emit(fail_if_selected("reducer", key), key); })
            .group(
                [&](int key, auto&, auto& emit) { emit(fail_if_selected("second reducer", key)); })
            .write();
      };
      expect_failure(body, "in the " + step);
    }
  }
}

TEST_F(Failure, OutsideAnyStage) {
  for (int rank = 0; rank < rank_count(); ++rank) {
    const auto body = [&](Job& job) {
      if (get_test_rank() == rank) throw Error("before the job");
      count_words(job);
    };
    expect_failure(body, "before the job");
  }
}

TEST_F(Failure, IsNotCaughtByAnotherRanksHandler) {
  const auto body = [](Job& job) {
    if (is_last_rank()) throw Error("the cause");
    try {
      count_words(job);
    } catch (const std::exception&) {
      ADD_FAILURE() << "caught another rank's failure";
    }
  };
  expect_failure(body, "the cause");
}

TEST_F(Failure, OfAnyTypeHasAMessage) {
  struct CustomException {};
  expect_failure([](Job&) { throw CustomException(); }, "not a std::exception");
  expect_failure([](Job&) { throw std::bad_alloc(); }, "out of memory");
}

TEST_F(Failure, OfAPartitionerThatIsOutOfRange) {
  const auto make_body = [](std::size_t count) {
    return [count](Job& job) {
      read_numbers(job)
          .partition_by(count, [](int key) { return key == 77 ? -1 : 0; })
          .reduce(std::plus{})
          .write();
    };
  };
  expect_failure(make_body(2), "the partitioner returned -1, but there are 2 partitions");
  expect_failure(make_body(0), "from 1 to");
}

TEST_F(Failure, OfIteratingOverValuesTwice) {
  const auto body = [](Job& job) {
    read_numbers(job)
        .group([](int, auto& values, auto& emit) { emit(*values.begin(), *values.begin()); })
        .write();
  };
  expect_failure(body, "only once");
}

TEST_F(Failure, OfWritingTwice) {
  const auto body = [](Job& job) {
    copy_lines(job);
    copy_lines(job);
  };
  expect_failure(body, "write() only once");
}

TEST_F(Failure, OfAnInputThatIsMissing) {
  EXPECT_TRUE(failed(run_job({"in", "absent"}, count_words), 1, "cannot read input absent"));
  EXPECT_EQ(list_directory_names("."), Strings{"in"});
}

TEST_F(Failure, OfAnInputThatShrinks) {
  const auto body = [](Job& job) {
    if (get_test_rank() == 0) fs::resize_file("in", 300);
    count_words(job);
  };
  expect_failure(body, "changed during the job");
}

TEST_F(Failure, OfARankThatCannotSeeTheFiles) {
  write_directory("elsewhere", {});
  const fs::path working_directory = fs::current_path();
  if (is_last_rank()) fs::current_path("elsewhere");
  EXPECT_TRUE(failed(run_job({"in", "-o", working_directory / "out"}, count_words), 1,
                     rank_count() == 1
                         ? "cannot read input in"
                         : std::format("rank {} cannot access in", rank_count() - 1)));
}

}  // namespace
}  // namespace millrace::test
