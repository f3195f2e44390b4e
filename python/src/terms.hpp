#pragma once

#include "binding.hpp"

namespace tangentia::python {

/// From the package's tuples of a name, a `CalledModel`, a weight and the blank residuals. The list
/// must outlive them.
std::vector<Term> terms_from(nb::handle list);

}  // namespace tangentia::python
