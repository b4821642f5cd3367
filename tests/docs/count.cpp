// The program of docs/tutorial.md.
#include <millrace/millrace.hpp>
namespace mr = millrace;

int main(int argc, char** argv) {
  return mr::run(argc, argv, [](mr::Job& job) {
    job.lines()
        .map<std::string_view, std::uint64_t>([](const mr::Line& line, auto& emit) {
          for (std::string_view word : line.words()) emit(word, 1);
        })
        .reduce(std::plus{})
        .write();
  });
}
