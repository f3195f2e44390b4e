#include "backend/mpi/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

namespace tangentia::mpi {
namespace {

using Clock = std::chrono::steady_clock;
// A rank that has failed waits so long for the others to hear of it, and then ends them itself.
constexpr std::chrono::seconds kPatience{10};
constexpr std::chrono::microseconds kPollTime{50};
// MPI counts in 32 bits.
constexpr std::size_t kMostValues = std::size_t{1} << 27U;

class MpiWorld final : public World {
 public:
  MpiWorld() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours_);
    MPI_Comm_free(&machine);
    failed_ = count_;
  }
  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;
  ~MpiWorld() override { MPI_Finalize(); }

  [[nodiscard]] int count() const override { return count_; }
  [[nodiscard]] int own() const override { return own_; }
  [[nodiscard]] int neighbours() const override { return neighbours_; }

  // MPI only recommends that MPI_Allreduce give every rank the same bits.
  void sum(std::span<double> values) const override {
    call_roll(std::nullopt);
    if (failed_ < count_) throw Stopped{};
    for (std::size_t first = 0; first < values.size(); first += kMostValues) {
      double* part = &values[first];
      const auto size = static_cast<int>(std::min(kMostValues, values.size() - first));
      MPI_Reduce(own_ == 0 ? MPI_IN_PLACE : part, own_ == 0 ? part : nullptr, size, MPI_DOUBLE,
                 MPI_SUM, 0, MPI_COMM_WORLD);
      MPI_Bcast(part, size, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
  }

  std::optional<Failure> finish(const std::optional<Failure>& own) override {
    if (failed_ == count_) call_roll(own);
    if (failed_ == count_) return std::nullopt;
    Failure failure = own.value_or(Failure{});
    int header[] = {failure.status, static_cast<int>(failure.message.size())};
    MPI_Bcast(header, 2, MPI_INT, failed_, MPI_COMM_WORLD);
    failure.message.resize(header[1]);
    MPI_Bcast(failure.message.data(), header[1], MPI_CHAR, failed_, MPI_COMM_WORLD);
    return Failure{header[0],
                   (failed_ > 0 ? "rank " + std::to_string(failed_) + ": " : "") + failure.message};
  }

 private:
  // Finds the lowest rank that has failed. Waiting ranks sleep, as they may share cores.
  void call_roll(const std::optional<Failure>& own) const {
    failed_ = own ? own_ : count_;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &failed_, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    const Clock::time_point deadline = Clock::now() + kPatience;
    for (int done = 0;
         MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
      if (own && Clock::now() > deadline) {
        std::fprintf(stderr, "tangentia: rank %d: %s\n", own_, own->message.c_str());
        MPI_Abort(MPI_COMM_WORLD, own->status);
      }
      std::this_thread::sleep_for(kPollTime);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  int count_ = 1;
  int own_ = 0;
  int neighbours_ = 1;
  mutable int failed_ = 1;  ///< The count, while none has.
};

}  // namespace

std::unique_ptr<World> join_world() { return std::make_unique<MpiWorld>(); }

}  // namespace tangentia::mpi
