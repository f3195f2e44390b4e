#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <memory>

#include "tangentia/chart.hpp"
#include "tangentia/names.hpp"

// What all bindings share: arrays, keywords, interrupts and charts.

namespace tangentia::python {

namespace nb = nanobind;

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

/// One field of each row. An absent value is NaN.
template <class Rows, class Field>
nb::object column(const Rows& rows, const Field& field) {
  using Value = std::remove_cvref_t<std::invoke_result_t<Field, typename Rows::value_type>>;
  std::vector<std::conditional_t<std::is_same_v<Value, Index>, Index, double>> values;
  values.reserve(rows.size());
  for (const auto& row : rows) {
    if constexpr (std::is_arithmetic_v<Value>) {
      values.push_back(std::invoke(field, row));
    } else {
      values.push_back(std::optional<double>(std::invoke(field, row)).value_or(NAN));
    }
  }
  return to_numpy(std::move(values));
}

struct Entry {
  template <class T>
  Entry(const char* name, T&& content) : key(name) {
    if constexpr (std::is_enum_v<std::remove_cvref_t<T>>) {
      value = nb::cast(name_of(content));
    } else {
      value = nb::cast(std::forward<T>(content));
    }
  }
  const char* key;
  nb::object value;
};
nb::dict dictionary(std::initializer_list<Entry> entries);

/// Keyword arguments, of which None leaves the library's default in force.
class Keywords {
 public:
  explicit Keywords(nb::dict given) : given_(std::move(given)) {}

  template <class T>
  void take(const char* name, T& target) {
    const nb::object value = find(name);
    if (value.is_none()) return;
    T converted{};
    if (!convert(value, converted)) refuse_type(name, value);
    target = std::move(converted);
  }
  [[nodiscard]] nb::object find(const char* name);
  /// Refuses those of `names` that were given, since they would have no effect. False asks for
  /// none.
  void refuse(std::initializer_list<const char*> names, std::string_view reason);
  /// Refuses the keywords that nothing took.
  void finish() const;

 private:
  template <class T>
  static bool convert(nb::handle value, std::optional<T>& target) {
    return convert(value, target.emplace());
  }
  template <class T>
  static bool convert(nb::handle value, T& target) {
    if constexpr (std::is_enum_v<T>) {
      std::string_view word;
      if (!nb::try_cast(value, word)) return false;
      target = parse_name(names(T{}), word);
      return true;
    } else if constexpr (std::is_same_v<T, std::vector<Index>>) {
      if (!nb::isinstance<nb::sequence>(value) || nb::isinstance<nb::str>(value)) return false;
      for (const nb::handle item : value) {
        if (!convert(plain(item), target.emplace_back())) return false;
      }
      return true;
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      // Such as 1e6.
      double real = 0;
      if (nb::try_cast(value, target)) return true;
      return nb::try_cast(value, real) && real == std::floor(real) && std::isfinite(real) &&
             nb::try_cast(nb::int_(value), target);
    } else {
      return nb::try_cast(value, target);
    }
  }
  /// NumPy's and PyTorch's scalars and arrays as Python's own.
  static nb::object plain(nb::handle value);
  [[noreturn]] static void refuse_type(const char* name, nb::handle value);

  nb::dict given_;
  std::vector<std::string_view> taken_;
};

/// A network with the defaults that its preset brings.
struct Net {
  Network network;
  std::string description;
  Loss loss = Loss::half_mse;
  KernelKind kernel = KernelKind::ntk;
  bool chosen = false;  ///< It has settings of its own.
};

KernelOptions kernel_options(const Net& net, Keywords& keywords);

/// Runs library calls without the GIL. It shows their progress, and turns Ctrl-C into an exception.
class Call {
 public:
  /// Takes `threads`, `memory` and `progress`, and then refuses the keywords that remain.
  explicit Call(Keywords& keywords);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// If Python raises an exception meanwhile, a result that there is all the same goes to `keep`.
  template <class Work, class Keep = decltype([](auto&& /*result*/, nb::handle /*exception*/) {})>
  auto operator()(const Work& work, const Keep& keep = {}) {
    std::optional<decltype(work(execution_))> result;
    try {
      const nb::gil_scoped_release release;
      result.emplace(work(execution_));
    } catch (const Cancelled&) {
      if (!error_) throw;
    }
    if (!error_) return std::move(result).value();
    if (result) keep(std::move(*result), error_->value());
    throw nb::python_error(*error_);
  }

 private:
  bool poll(const Progress& progress);

  Execution execution_;
  nb::object progress_;
  std::chrono::steady_clock::time_point polled_ = std::chrono::steady_clock::now();
  std::optional<nb::python_error> error_;
};

/// A handle from which the module's `charts` describes them, if they are ever wanted.
nb::object lazy_charts(std::function<std::vector<Chart>()> make);

TrainOptions train_options(const Net& net, Keywords& keywords);
/// The default budget grows to reach the steps that were asked for, and a given one must.
void cover_steps(TrainOptions& options, Keywords& keywords);
/// Test points need a target or snapshots to be of use.
void check_test_use(MatrixView test_x, MatrixView test_y, std::span<const Index> snapshots);
nb::dict training_fields(Training result, const std::vector<Index>& frequencies = {});
nb::object snapshot_fields(std::vector<Snapshot> snapshots);

void bind_networks(nb::module_& module);
void bind_forecasts(nb::module_& module);
void bind_training(nb::module_& module);
void bind_spectra(nb::module_& module);

}  // namespace tangentia::python
