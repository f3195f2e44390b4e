#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <memory>

#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

// What all bindings share: arrays, keywords, interrupts and answers.

namespace tangentia::python {

namespace nb = nanobind;
using workflow::Answer;
using workflow::Net;

/// The package has made its rows contiguous.
using Array = nb::ndarray<const double, nb::ndim<2>, nb::device::cpu>;

MatrixView view(const Array& array);
/// An empty view for None.
MatrixView view(const std::optional<Array>& array);
/// Without a copy.
nb::object to_numpy(Matrix matrix);

template <class T>
nb::object to_numpy(std::vector<T> values) {
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nb::cast(nb::ndarray<nb::numpy, T>(owned->data(), {owned->size()}, owner));
}

/// Throws a TypeError if the value does not suit the option.
workflow::Value value_from(const workflow::Option& option, nb::handle given);
/// Suggests another keyword if there is no such option.
const workflow::Option& option_named(const workflow::OptionTable& table, std::string_view name);
/// None leaves an option's default in force.
workflow::Given given_from(const workflow::OptionTable& table, const nb::dict& keywords);
/// The text with its flags spelled as keywords.
std::string as_keywords(std::string_view text);

/// The fields, words and charts, from which the package makes a result.
nb::dict to_python(Answer answer);

/// Runs library calls without the GIL. It shows their progress, and turns Ctrl-C into an exception.
class Call {
 public:
  /// The keywords are the table's, and `threads`, `memory` and `progress`.
  Call(const workflow::OptionTable& table, const nb::dict& keywords);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { current = outer_; }

  /// Stops this thread's call at its next chance, with that error. False if it is stopping already.
  static bool interrupt_with(const nb::python_error& error);

  /// If Python raises an exception meanwhile, a result that there is all the same goes to `keep`.
  template <class Work, class Keep = decltype([](auto&& /*result*/, nb::handle /*exception*/) {})>
  auto operator()(const Net& net, const workflow::Problem& problem, const Work& work,
                  const Keep& keep = {}) {
    std::optional<std::invoke_result_t<Work, const workflow::Request&>> result;
    try {
      const nb::gil_scoped_release release;
      const std::optional<Net> shaped = shaped_net(net, problem);
      result.emplace(work(workflow::Request{given_, shaped ? *shaped : net, problem, execution_,
                                            [this](const std::string& line) { say(line); }}));
    } catch (const Cancelled&) {
      if (!error_) throw;
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(as_keywords(error.what()));
    }
    if (!error_) return std::move(result).value();
    if (result) keep(std::move(*result), error_->value());
    throw nb::python_error(*error_);
  }

 private:
  bool poll(const Progress& progress);
  void say(const std::string& line) const;

  static thread_local inline Call* current = nullptr;
  Call* outer_ = nullptr;
  workflow::Given given_;
  Execution execution_;
  nb::object progress_;
  std::chrono::steady_clock::time_point polled_ = std::chrono::steady_clock::now();
  std::optional<nb::python_error> error_;
};

/// The table with the options that every long call takes.
workflow::OptionTable with_execution(workflow::OptionTable table);

void bind_answers(nb::module_& module);
void bind_networks(nb::module_& module);
void bind_workflows(nb::module_& module);
void bind_balancer(nb::module_& module);
void bind_estimators(nb::module_& module);

}  // namespace tangentia::python
