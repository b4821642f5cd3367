// Access to the parts of a Flow, for an operator that supplies its own step.
#pragma once

#include "millrace/api/flow.hpp"

namespace millrace::table {

/// api/detail/steps.hpp describes producers and steps.
template <class Producer>
class OpenFlow : public Flow<Producer> {
 public:
  explicit OpenFlow(const Flow<Producer>& flow) : Flow<Producer>(flow) {}

  StageExecutor get_executor() const { return this->executor_; }
  const Producer& get_producer() const { return this->producer_; }
};

}  // namespace millrace::table
