#include "commands.hpp"
#include "report/report_command.hpp"
#include "streaming/streaming_command.hpp"

int main(int argc, char** argv) {
  return millrace::run(
      argc, argv,
      {apps::wordcount_command(), apps::index_command(), apps::cat_command(),
       apps::schema_command(), apps::filter_command(), apps::join_command(), apps::sort_command(),
       apps::aggregate_command(), apps::streaming_command(), apps::report_command()});
}
