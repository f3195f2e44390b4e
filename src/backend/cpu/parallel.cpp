#include "backend/cpu/parallel.hpp"

#include <hwy/cache_control.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "core/container.hpp"
#include "core/require.hpp"

namespace tangentia {
namespace {

constexpr int kMaxThreads = 4096;
// Waking a sleeping thread costs about 50 µs, as much as a small training step.
constexpr std::chrono::microseconds kSpinTime{200};
constexpr std::chrono::milliseconds kPollTime{1};

void wait_until(const std::atomic<int>& value, int wanted) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  for (int seen = value; seen != wanted; seen = value) {
    if (std::chrono::steady_clock::now() < deadline) {
      hwy::Pause();
    } else {
      value.wait(seen);
    }
  }
}

class Pool {
 public:
  /// Returns false, having done nothing, if another call holds the pool.
  bool try_run(Index count, int workers, const std::function<void(Index, int)>& task) {
    if (busy_.exchange(true)) return false;
    const auto release = [](std::atomic<bool>* busy) { *busy = false; };
    const std::unique_ptr<std::atomic<bool>, decltype(release)> hold(&busy_);
    while (std::ssize(helpers_) < workers - 1) add_helper();
    task_ = &task;
    count_ = count;
    workers_ = workers;
    for (int i = 0; i < workers; ++i) queues_[i].next = i;
    for (int i = 0; i < workers - 1; ++i) set(helpers_[i], kInvited);
    work(0);
    for (int i = 0; i < workers - 1; ++i) {
      // A helper that has not woken yet is not waited for, since the tasks are all taken.
      int expected = kInvited;
      if (!helpers_[i].state.compare_exchange_strong(expected, kIdle)) {
        wait_until(helpers_[i].state, kIdle);
      }
    }
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    return true;
  }

 private:
  enum State : int { kIdle, kInvited, kWorking };
  struct alignas(64) Helper {
    std::atomic<int> state{kIdle};
  };

  struct alignas(64) Queue {
    std::atomic<Index> next{0};
  };

  static void set(Helper& helper, State state) {
    helper.state = state;
    helper.state.notify_all();
  }

  void add_helper() {
    queues_.emplace_back();
    Helper& helper = helpers_.emplace_back();
    std::thread([this, &helper, worker = static_cast<int>(helpers_.size())] {
      for (;;) {
        wait_until(helper.state, kInvited);
        int expected = kInvited;
        if (!helper.state.compare_exchange_strong(expected, kWorking)) continue;
        work(worker);
        set(helper, kIdle);
      }
    }).detach();
  }

  void work(int worker) {
    try {
      for (int i = 0; i < workers_; ++i) {
        std::atomic<Index>& next = queues_[(worker + i) % workers_].next;
        while (next < count_) {
          if (const Index index = next.fetch_add(workers_); index < count_) (*task_)(index, worker);
        }
      }
    } catch (...) {
      for (int i = 0; i < workers_; ++i) queues_[i].next = count_;
      const std::scoped_lock lock(error_mutex_);
      if (!error_) error_ = std::current_exception();
    }
  }

  std::atomic<bool> busy_{false};
  std::deque<Helper> helpers_;
  const std::function<void(Index, int)>* task_ = nullptr;
  Index count_ = 0;
  int workers_ = 0;
  std::deque<Queue> queues_{1};
  std::mutex error_mutex_;
  std::exception_ptr error_;
};

// The pool is never destroyed, as its threads outlive main. A forked child has none of them.
Pool& pool() {
  static Pool* current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new Pool; });
    return new Pool;
  }();
  return *current;
}

}  // namespace

int worker_count(int threads) {
  require_within(threads, 0, kMaxThreads, "the number of threads");
  if (threads > 0) return threads;
  static const int kCores = default_threads(1);
  return kCores;
}

int default_threads(int sharers) {
  cpu_set_t cores;
  const int allowed = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const double machine =
      std::min<double>(std::max<int>(std::thread::hardware_concurrency(), allowed),
                       std::ceil(Container::own().cores()));
  const int share = std::clamp(static_cast<int>(machine) / sharers, 1, allowed);
  // It may be a list, whose first number is for the outermost level.
  const char* wanted = std::getenv("OMP_NUM_THREADS");
  const long most = wanted != nullptr ? std::strtol(wanted, nullptr, 10) : 0;
  return most > 0 && most < share ? static_cast<int>(most) : share;
}

void parallel_for(Index count, int threads, const std::function<void(Index, int)>& task) {
  const int workers = static_cast<int>(std::min<Index>(worker_count(threads), count));
  if (workers > 1 && pool().try_run(count, workers, task)) return;
  for (Index index = 0; index < count; ++index) task(index, 0);
}

bool keep_going(const Execution& execution, std::string_view stage, double fraction) {
  return !execution.progress || execution.progress({stage, std::clamp(fraction, 0.0, 1.0)});
}

void parallel_stage(std::string_view stage, Index count, const Execution& execution,
                    const std::function<void(Index, int)>& task) {
  parallel_for(count, execution.threads, [&](Index index, int worker) {
    const double fraction = static_cast<double>(index) / static_cast<double>(count);
    if (worker == 0 && !keep_going(execution, stage, fraction)) throw Cancelled();
    task(index, worker);
  });
}

bool parallel_jobs(std::string_view stage, Index count, const Execution& execution,
                   const std::function<void(Index, const Execution&)>& job) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<Index> next{0};
  std::atomic<Index> finished{0};
  std::atomic<bool> stopped{false};
  const auto poll = [&](const Progress& /*own*/) {
    if (std::this_thread::get_id() == caller &&
        !keep_going(execution, stage, static_cast<double>(finished) / static_cast<double>(count))) {
      stopped = true;
    }
    return !stopped;
  };
  const Index lanes = std::min<Index>(worker_count(execution.threads), count);
  const Execution own{execution.threads, memory_budget(execution) / static_cast<double>(lanes),
                      poll};
  parallel_for(lanes, execution.threads, [&](Index /*lane*/, int worker) {
    try {
      for (Index index = next++; index < count && poll({}); index = next++) {
        job(index, own);
        ++finished;
      }
      // Only the caller hears of a cancellation, so it listens until the others are done.
      while (worker == 0 && finished < count && poll({})) std::this_thread::sleep_for(kPollTime);
    } catch (const Cancelled&) {
      stopped = true;
    } catch (...) {
      stopped = true;
      throw;
    }
  });
  return finished == count;
}

}  // namespace tangentia
