#pragma once

#include <functional>
#include <string_view>

#include "tangentia/execution.hpp"

namespace tangentia {

/// Runs task(index, worker) for each index below `count`. Each worker takes every so many in order,
/// so that a repeated loop finds its data in the same core's cache, and then helps the others. The
/// caller is worker 0, and worker < min(count, worker_count(threads)). A nested or concurrent call
/// runs on its caller alone. The first exception stops the remaining tasks and is rethrown.
void parallel_for(Index count, int threads, const std::function<void(Index, int)>& task);

/// Tells the caller's callback how far a stage is. False means cancel.
bool keep_going(const Execution& execution, std::string_view stage, double fraction);

/// A parallel_for that reports its progress as `stage` and throws `Cancelled` when asked to stop.
void parallel_stage(std::string_view stage, Index count, const Execution& execution,
                    const std::function<void(Index, int)>& task);

/// For long jobs that report progress themselves: each gets an `Execution` through which it can be
/// cancelled from any thread, and may then throw `Cancelled`. Returns whether all jobs finished.
bool parallel_jobs(std::string_view stage, Index count, const Execution& execution,
                   const std::function<void(Index, const Execution&)>& job);

}  // namespace tangentia
