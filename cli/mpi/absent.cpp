#include "io/errors.hpp"
#include "world.hpp"

namespace tangentia::cli {

std::unique_ptr<World> join_world() {
  io::refuse(
      "this build has no MPI, so each process would do all the work; install libopenmpi-dev, and "
      "configure with -DTANGENTIA_MPI=ON");
}

}  // namespace tangentia::cli
