#pragma once

#include <filesystem>
#include <map>
#include <ranges>

#include "output/json.hpp"

namespace tangentia::cli {

/// Where unfinished work is kept. It may not exist yet.
std::filesystem::path cache_folder();

/// The finished runs of a sweep, kept in a file so that the same command can resume it.
class Checkpoint {
 public:
  /// Runs are reused only under equal `settings`. Without a `path`, the file lies in the user's
  /// cache folder and lasts until the sweep is complete.
  Checkpoint(const std::string& path, Json settings);

  [[nodiscard]] std::vector<SweepRun> runs() const {
    return std::ranges::to<std::vector>(std::views::values(runs_));
  }
  void add(const SweepRun& run);
  /// Returns a note for the user, or nothing.
  std::string close(bool complete);

 private:
  /// Adds the runs that the file has, which another sweep may have written since.
  void load();
  void save();

  bool temporary_;
  Json settings_;
  std::filesystem::path path_;
  std::map<std::pair<Index, Index>, SweepRun> runs_;  ///< By frequency and repeat.
  workflow::Stopwatch since_saved_;
  std::string failure_;
};

}  // namespace tangentia::cli
