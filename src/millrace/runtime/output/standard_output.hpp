// Streams the fragments of all ranks to standard output.
#pragma once

#include <span>

#include "millrace/formats/output_format.hpp"

namespace millrace {

/// Collective. `fragments` are this rank's, and each has its bytes in one sealed buffer. If
/// `owns_standard_output`, rank 0 may bypass the launcher's forwarding.
void print_fragments(Communicator& communicator, std::span<const Fragment> fragments,
                     bool owns_standard_output);

}  // namespace millrace
