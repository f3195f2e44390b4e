#include "commands/checkpoint.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <format>
#include <fstream>

#include "io/files.hpp"
#include "tangentia/names.hpp"

namespace tangentia::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;
constexpr double kSaveInterval = 0.5;

// The file itself is replaced by each save, so sweeps that share it take turns by its folder.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& file)
      : folder_(open(fs::weakly_canonical(fs::absolute(file)).parent_path().c_str(),
                     O_RDONLY | O_CLOEXEC)) {
    flock(folder_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(folder_); }

 private:
  int folder_;
};

fs::path cache_path(const Json& settings) {
  const std::size_t key = std::hash<std::string>{}(settings.dump() + std::string(version()));
  return cache_folder() / std::format("sweep-{:016x}.json", key);
}

Json to_json(const SweepRun& run) {
  return {{"k", run.frequency},
          {"repeat", run.repeat},
          {"stop_reason", name_of(run.stop)},
          {"steps", run.steps},
          {"forecast_steps", json_of(run.forecast_steps)},
          {"unstable", run.unstable},
          {"distance", run.distance}};
}

SweepRun run_from(const Json& json) {
  SweepRun run{.frequency = json.at("k"),
               .repeat = json.at("repeat"),
               .stop = parse_name(names(StopReason{}), json.at("stop_reason").get<std::string>()),
               .steps = json.at("steps"),
               .unstable = json.at("unstable"),
               .distance = json.at("distance")};
  if (!json.at("forecast_steps").is_null()) run.forecast_steps = json.at("forecast_steps");
  return run;
}

}  // namespace

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  return (cache != nullptr && *cache != 0 ? cache
                                          : fs::path(home != nullptr ? home : ".") / ".cache") /
         "tangentia";
}

Checkpoint::Checkpoint(const std::string& path, Json settings)
    : temporary_(path.empty()),
      settings_(std::move(settings)),
      path_(temporary_ ? cache_path(settings_) : fs::path(path)) {
  load();
  if (!temporary_) save();
}

void Checkpoint::load() {
  if (std::error_code unreadable; !fs::exists(path_, unreadable)) return;
  try {
    const Json saved = Json::parse(std::ifstream(path_));
    if (saved.at("format_version") != kFormatVersion) {
      refuse("{} was written by a later version of tangentia", path_.string());
    }
    if (saved.at("settings") != settings_) {
      refuse("{} holds a sweep with other settings, {}; name another --checkpoint", path_.string(),
             saved.at("settings").dump());
    }
    for (const Json& entry : saved.at("runs")) {
      const SweepRun run = run_from(entry);
      runs_.try_emplace({run.frequency, run.repeat}, run);
    }
  } catch (const Json::exception&) {
    refuse("{} is not a sweep's checkpoint; remove it, or name another", path_.string());
  }
}

void Checkpoint::save() {
  try {
    if (temporary_) fs::create_directories(path_.parent_path());
    const FolderLock lock(path_);
    load();
    Json runs = Json::array();
    for (const SweepRun& run : std::views::values(runs_)) runs.push_back(to_json(run));
    const Json saved{{"format_version", kFormatVersion}, {"settings", settings_}, {"runs", runs}};
    io::write_file(path_, saved.dump() + "\n");
  } catch (const std::exception& error) {
    // A cache that cannot be written is no reason to lose the sweep itself.
    if (!temporary_) throw;
    failure_ = error.what();
  }
  since_saved_ = {};
}

void Checkpoint::add(const SweepRun& run) {
  runs_[{run.frequency, run.repeat}] = run;
  if (since_saved_.seconds() >= kSaveInterval) save();
}

std::string Checkpoint::close(bool complete) {
  if (complete && temporary_) {
    std::error_code absent;
    fs::remove(path_, absent);
    return "";
  }
  save();
  if (!failure_.empty()) return std::format("The runs could not be saved: {}.", failure_);
  return std::format("The runs are saved in {}{}.", path_.string(),
                     complete ? "" : "; the same command resumes");
}

}  // namespace tangentia::cli
