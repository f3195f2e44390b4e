#include <stdexcept>

#include "backend/mpi/world.hpp"

namespace tangentia::mpi {

std::unique_ptr<World> join_world() {
  throw std::invalid_argument(
      "this build has no MPI, so each process would do all the work; install libopenmpi-dev, and "
      "configure with -DTANGENTIA_MPI=ON");
}

}  // namespace tangentia::mpi
