#pragma once

#include "workflow/fields.hpp"

namespace tangentia::workflow {

struct TrainingResult : Training {
  std::vector<Index> frequencies;  ///< Of the components.
};

const FieldTable<TrainingResult>& training_fields();

}  // namespace tangentia::workflow
