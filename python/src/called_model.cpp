#include "called_model.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "backend/cpu/padded.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"

namespace tangentia::python {
namespace {

using Flat = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Part = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// Python sees Ctrl-C while it runs the model. The step is taken again, and the library then stops
// with what it has.
auto under_gil(const auto& work) {
  const nb::gil_scoped_acquire acquire;
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_KeyboardInterrupt) || !Call::interrupt_with(error)) throw;
  }
  return work();
}

// It is valid during one call. Only a gradient is written to.
nb::object lent(const Vector& values) {
  return nb::cast(
      nb::ndarray<nb::numpy, double>(const_cast<double*>(values.data()), {values.size()}),
      nb::rv_policy::reference);
}

nb::object array_of(std::span<const Index> rows) {
  return to_numpy(std::vector(rows.begin(), rows.end()));
}

template <class T>
Factor<T> factor_of(const Part& slopes, const std::optional<Part>& inputs, Index positions) {
  const auto view_of = [](const Part& part) {
    require(part.dtype() == nb::dtype<T>(), "a factor must be float32 or float64 throughout");
    return View<const T>(static_cast<const T*>(part.data()), static_cast<Index>(part.shape(0)),
                         static_cast<Index>(part.shape(1)));
  };
  return {view_of(slopes), inputs ? view_of(*inputs) : View<const T>(), positions,
          std::make_shared<std::pair<Part, std::optional<Part>>>(slopes, inputs)};
}

}  // namespace

CalledModel::CalledModel(nb::object adapter)
    : adapter_(std::move(adapter)),
      points_(nb::cast<Index>(adapter_.attr("points"))),
      outputs_(nb::cast<Index>(adapter_.attr("output_count"))),
      chunk_(nb::cast<Index>(adapter_.attr("chunk"))),
      factor_bytes_(nb::cast<double>(adapter_.attr("factor_bytes"))),
      precision_(nb::cast<bool>(adapter_.attr("is_float64")) ? Precision::float64
                                                             : Precision::float32) {}

Vector CalledModel::initial_weights() const {
  return under_gil([&] {
    const auto values = nb::cast<Flat>(adapter_.attr("initial"));
    return Vector(values.data(), values.data() + values.size());
  });
}

void CalledModel::for_chunks(const Vector& weights, std::span<const Index> rows,
                             const auto& visit) const {
  adapter_.attr("load")(lent(weights));
  for (Index first = 0; first < std::ssize(rows); first += chunk_)
    visit(first, rows.subspan(first, std::min(chunk_, std::ssize(rows) - first)));
}

Matrix CalledModel::collect(const Vector& weights, std::span<const Index> rows,
                            const auto& call) const {
  return under_gil([&] {
    Matrix all(std::ssize(rows), outputs_);
    for_chunks(weights, rows, [&](Index first, std::span<const Index> chunk) {
      const auto part = nb::cast<Array>(call(array_of(chunk)));
      require(view(part).rows() == std::ssize(chunk) && view(part).cols() == outputs_,
              "the model's outputs change their shape");
      convert(view(part), all.view().slice(first, std::ssize(chunk)));
    });
    return all;
  });
}

Matrix CalledModel::outputs(const Vector& weights, std::span<const Index> rows) const {
  return collect(weights, rows, [&](nb::handle chunk) { return adapter_.attr("outputs")(chunk); });
}

Matrix CalledModel::push(const Vector& weights, std::span<const Index> rows,
                         const Vector& direction) const {
  return collect(weights, rows,
                 [&](nb::handle chunk) { return adapter_.attr("push")(chunk, lent(direction)); });
}

Vector CalledModel::pull(const Vector& weights, std::span<const Index> rows,
                         MatrixView slopes) const {
  return pull_by_gradient(weights, rows, slopes);
}

void CalledModel::gradient(const Vector& weights, std::span<const Index> rows,
                           const std::function<void(Index, View<double>)>& to_slopes,
                           Vector& result) const {
  result.resize(weights.size());
  Vector part(std::ssize(rows) > chunk_ ? weights.size() : 0);
  under_gil([&] {
    for_chunks(weights, rows, [&](Index first, std::span<const Index> chunk) {
      const auto [outputs, pull_back] =
          nb::cast<std::pair<Array, nb::object>>(adapter_.attr("linearize")(array_of(chunk)));
      Matrix values(view(outputs));
      require(values.rows() == std::ssize(chunk) && values.cols() == outputs_,
              "the model's outputs change their shape");
      to_slopes(first, values.view());
      pull_back(to_numpy(std::move(values)), lent(first == 0 ? result : part));
      if (first > 0) add_scaled(result, 1, part);
    });
  });
}

std::vector<LazyFactor> CalledModel::factors(std::span<const Index> rows) const {
  return under_gil([&] {
    std::vector<LazyFactor> all;
    for (const nb::handle item : adapter_.attr("factors")(array_of(rows))) {
      const std::shared_ptr<PyObject> make(item.inc_ref().ptr(), [](PyObject* object) {
        const nb::gil_scoped_acquire acquire;
        nb::handle(object).dec_ref();
      });
      all.emplace_back([make] {
        return under_gil([&]() -> std::invoke_result_t<LazyFactor> {
          const auto [slopes, inputs, positions] =
              nb::cast<std::tuple<Part, std::optional<Part>, Index>>(nb::handle(make.get())());
          if (slopes.dtype() == nb::dtype<float>())
            return factor_of<float>(slopes, inputs, positions);
          return factor_of<double>(slopes, inputs, positions);
        });
      });
    }
    return all;
  });
}

}  // namespace tangentia::python
