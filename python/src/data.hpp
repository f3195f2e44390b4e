#pragma once

#include "binding.hpp"

namespace tangentia::python {

/// The package's `Data` as a problem. Its arrays are not copied.
class Data {
 public:
  explicit Data(nb::handle data);

  [[nodiscard]] const workflow::Problem& problem() const { return problem_; }
  /// Makes the operator of a given Gram matrix, which takes long enough to need an execution.
  void prepare(const Execution& execution);

 private:
  void join(nb::handle losses);

  workflow::Problem problem_;
  std::vector<JoinedTerms> losses_;
  MatrixView matrix_;
  std::unique_ptr<SymmetricOperator> gram_;
};

/// Calls a Python function from a matrix to a matrix. It takes the GIL.
Matrix call_on(nb::handle function, MatrixView input);

}  // namespace tangentia::python
