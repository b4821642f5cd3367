// A job whose mapper executes each input line as an instruction:
//
//   hang    never returns
//   sleep   sleeps for 5 ms
//   throw   throws, once another rank has reached `hang` or `sleep`
//
// `hang` and `sleep` create the file `busy`, which tests wait for.
#include <chrono>
#include <filesystem>
#include <millrace/millrace.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

void execute_instruction(std::string_view instruction) {
  if (instruction == "throw") {
    while (!std::filesystem::exists("busy")) std::this_thread::sleep_for(1ms);
    throw std::runtime_error("injected exception");
  }
  millrace::File::open_for_writing("busy");
  std::this_thread::sleep_for(instruction == "hang" ? 1h : 5ms);
}

}  // namespace

int main(int argc, char** argv) {
  return millrace::run(argc, argv, [](millrace::Job& job) {
    job.lines()
        .map([](const millrace::Line& line, auto& emit) {
          emit(line.text());
          execute_instruction(line.text());
        })
        .write();
  });
}
