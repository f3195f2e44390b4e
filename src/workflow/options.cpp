#include "workflow/options.hpp"

#include <numeric>

#include "core/words.hpp"

namespace tangentia::workflow {
namespace {

// What other tools call them.
constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"lr", "learning_rate"}, {"eta", "learning_rate"}, {"step_size", "learning_rate"},
    {"epochs", "steps"},     {"iterations", "steps"},  {"max_iter", "steps"},
    {"layers", "depth"},     {"hidden", "width"},      {"random_state", "seed"},
    {"n_jobs", "threads"},   {"alpha", "ridge"}};

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t changed = std::exchange(diagonal, row[j + 1]) + (letter == b[j] ? 0 : 1);
      row[j + 1] = std::min({changed, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string flag_of(std::string name) {
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

std::string Option::flag() const { return flag_of(name); }

void Option::check(std::string_view text) const {
  if (type == Type::choices && text == "all") return;
  for (const std::string_view word :
       type == Type::choices ? split(text, ", ") : std::vector{text}) {
    if (!std::ranges::contains(words, word))
      refuse("'{}' is not one of {}", word, joined(words, "|"));
  }
}

OptionTable under(std::string_view heading, OptionTable options) {
  for (Option& option : options) option.heading = heading;
  return options;
}

OptionTable keywords_only(OptionTable options) {
  for (Option& option : options) option.has_flag = false;
  return under("Keywords", std::move(options));
}

OptionTable hiding(OptionTable options, std::initializer_list<std::string_view> hidden) {
  for (Option& option : options) {
    if (std::ranges::contains(hidden, option.name)) option.heading.clear();
  }
  return options;
}

OptionTable operator+(OptionTable first, const OptionTable& second) {
  first.append_range(second);
  return first;
}

std::string likely_name(std::string typed, const std::vector<std::string>& known) {
  const auto plain = [](std::string name) {
    std::ranges::replace(name, '-', '_');
    return name.erase(0, name.find_first_not_of('_'));
  };
  typed = plain(typed);
  for (const auto& [other, ours] : kOtherNames) {
    if (typed == other) typed = ours;
  }
  std::string best;
  std::size_t least = std::min<std::size_t>(3, typed.size() / 2 + 1);
  for (const std::string& name : known) {
    const bool near = typed.size() >= 3 && (plain(name).starts_with(typed) ||
                                            std::ranges::is_permutation(plain(name), typed));
    const std::size_t distance = std::min(edit_distance(typed, plain(name)), near ? 1 : least);
    if (distance >= least) continue;
    least = distance;
    best = name;
  }
  return best;
}

void Given::refuse_any(const std::vector<std::string>& unwanted, std::string_view reason) const {
  for (const std::string& name : unwanted) {
    const bool* on = std::get_if<bool>(&(*this)[name].content);
    if (on != nullptr ? *on : has(name)) refuse("{} {}", flag_of(name), reason);
  }
}

}  // namespace tangentia::workflow
