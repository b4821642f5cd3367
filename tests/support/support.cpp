#include "support/support.hpp"

namespace millrace::test {

std::string get_error_message(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace millrace::test
