#include "binding.hpp"

namespace tangentia::python {
namespace {

// Taking the GIL can mean waiting for another thread, so it is done only this often.
constexpr std::chrono::milliseconds kPollInterval{50};

}  // namespace

MatrixView view(const Array& array) {
  const auto rows = static_cast<Index>(array.shape(0));
  const auto cols = static_cast<Index>(array.shape(1));
  if (cols > 1 && array.stride(1) != 1)
    throw std::invalid_argument("an array's rows must be contiguous");
  return {array.data(), rows, cols, rows > 1 ? array.stride(0) : cols};
}

MatrixView view(const std::optional<Array>& array) { return array ? view(*array) : MatrixView(); }

nb::object to_numpy(Matrix matrix) {
  auto* owned = new Matrix(std::move(matrix));
  const nb::capsule owner(owned,
                          [](void* values) noexcept { delete static_cast<Matrix*>(values); });
  return nb::cast(nb::ndarray<nb::numpy, double>(
      owned->data(),
      {static_cast<std::size_t>(owned->rows()), static_cast<std::size_t>(owned->cols())}, owner));
}

workflow::OptionTable with_execution(workflow::OptionTable table) {
  using enum workflow::Type;
  return std::move(table) +
         workflow::keywords_only(
             {{"threads", count, "[the cores that it may use, or OMP_NUM_THREADS]"},
              {"memory", real,
               "Bytes for the Gram matrix and its solver [80% of what it may use]"}});
}

Call::Call(const workflow::OptionTable& table, const nb::dict& keywords)
    : progress_(keywords.attr("pop")("progress", nb::none())) {
  given_ = given_from(table, keywords);
  execution_.threads = static_cast<int>(std::clamp<Index>(given_.get<Index>("threads").value_or(0),
                                                          -1, std::numeric_limits<int>::max()));
  given_.take("memory", execution_.memory);
  execution_.progress = [this](const Progress& progress) { return poll(progress); };
  outer_ = std::exchange(current, this);
}

bool Call::interrupt_with(const nb::python_error& error) {
  if (current == nullptr || current->error_) return false;
  current->error_.emplace(error);
  return true;
}

bool Call::poll(const Progress& progress) {
  if (!error_ && std::chrono::steady_clock::now() - polled_ >= kPollInterval) {
    const nb::gil_scoped_acquire acquire;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!progress_.is_none()) progress_(progress.stage, progress.fraction);
    } catch (const nb::python_error& error) {
      error_.emplace(error);
    }
    polled_ = std::chrono::steady_clock::now();
  }
  return !error_;
}

// Only the package's own bar has room for words.
void Call::say(const std::string& line) const {
  const nb::gil_scoped_acquire acquire;
  if (nb::hasattr(progress_, "said")) progress_.attr("said") = as_keywords(line);
}

NB_MODULE(_core, module) {
  // Other libraries keep modules, and so our objects, alive past the interpreter's end.
  nb::set_leak_warnings(false);
  module.attr("version") = version();
  bind_answers(module);
  bind_networks(module);
  bind_workflows(module);
  bind_balancer(module);
  bind_estimators(module);
}

}  // namespace tangentia::python
