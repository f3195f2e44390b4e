#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "tangentia/execution.hpp"

namespace tangentia::mpi {

struct Failure {
  int status = 0;
  std::string message;
};

/// The processes that a launcher such as mpirun started together.
class World : public Ranks {
 public:
  /// Thrown by `sum` once another rank has failed.
  struct Stopped {};

  /// How many of them run on this machine.
  [[nodiscard]] virtual int neighbours() const = 0;
  /// Every rank calls this at the end of its work, or when that fails. All get the same failure.
  virtual std::optional<Failure> finish(const std::optional<Failure>& own) = 0;
};

/// Open MPI, MPICH and Slurm's srun each say so in the environment. A lone process never starts
/// MPI, which takes longer than a small forecast.
inline bool is_one_of_several() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::string(size) != "1";
  }
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return std::getenv("PMIX_RANK") != nullptr && tasks != nullptr && std::string(tasks) != "1";
}

/// Throws if this build has no MPI.
std::unique_ptr<World> join_world();

}  // namespace tangentia::mpi
