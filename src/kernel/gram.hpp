#pragma once

#include <memory>

#include "kernel/source.hpp"

namespace tangentia {

/// Bytes that a solver takes beside its operator.
struct SolverMemory {
  double least = 0;
  double wanted = 0;  ///< It gets these before any tile is stored, up to half of all.
};

struct Gram {
  std::unique_ptr<SymmetricOperator> matrix;
  double spare = 0;  ///< The bytes that it leaves the solver, the same on every rank.
};

/// Whether products take a way that needs no tiles. They are then in float64.
bool is_structured(const KernelSource& source);

/// What the operator takes with no tile stored.
double least_gram_bytes(const KernelSource& source, Precision precision);

/// `gram_operator` within a memory plan. It refuses, before it allocates, what cannot fit.
Gram planned_gram(const KernelSource& source, Precision precision, SolverMemory solver,
                  const Execution& execution);

/// The precision to try first for an answer of this accuracy.
Precision first_precision(const KernelSource& source, double accuracy);

}  // namespace tangentia
