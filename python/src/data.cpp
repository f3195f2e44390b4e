#include "data.hpp"

#include <limits>

#include "called_model.hpp"
#include "tangentia/columns.hpp"
#include "terms.hpp"

namespace tangentia::python {
namespace {

class CalledOperator final : public SymmetricOperator {
 public:
  CalledOperator(nb::handle multiply, Index size, bool float32)
      : multiply_(multiply), size_(size), float32_(float32) {}
  [[nodiscard]] Index size() const override { return size_; }
  [[nodiscard]] double rounding_error() const override {
    return float32_ ? std::numeric_limits<float>::epsilon() * stretch_ : 0;
  }
  [[nodiscard]] bool has_independent_errors() const override { return float32_; }

  void apply(MatrixView vectors, View<double> products) const override {
    const Matrix found = call_on(multiply_, vectors);
    if (found.rows() != vectors.rows() || found.cols() != size_)
      throw std::invalid_argument("the product has the wrong length");
    float32_ = float32_ || came_from_float32(found);
    for (Index i = 0; i < found.rows(); ++i) {
      std::ranges::copy(found.row(i), products.row(i).begin());
      stretch_ = std::max(stretch_, norm(found.row(i)) / norm(vectors.row(i)));
    }
  }

 private:
  nb::handle multiply_;
  Index size_;
  // The products show both, as they come.
  mutable bool float32_;
  mutable double stretch_ = 0;
};

MatrixView view_of(nb::handle owner, const char* name) {
  const nb::object array = owner.attr(name);
  return array.is_none() ? MatrixView() : view(nb::cast<Array>(array, false));
}

}  // namespace

Matrix call_on(nb::handle function, MatrixView input) {
  const nb::gil_scoped_acquire acquire;
  return Matrix(view(nb::cast<Array>(function(to_numpy(Matrix(input))))));
}

Data::Data(nb::handle data) {
  problem_.x = view_of(data, "x");
  problem_.y = view_of(data, "y");
  problem_.test_x = view_of(data, "test_x");
  problem_.test_y = view_of(data, "test_y");
  problem_.shape = nb::cast<std::vector<Index>>(data.attr("shape"));
  problem_.details = nb::cast<std::vector<std::string>>(data.attr("notes"));
  if (const nb::object classes = data.attr("classes"); !classes.is_none()) {
    for (const nb::handle name : classes) problem_.classes.emplace_back(nb::str(name).c_str());
  }
  if (const nb::object own = data.attr("model"); !own.is_none()) {
    problem_.own_model = nb::cast<const CalledModel*>(own);
    problem_.own_points = nb::cast<Index>(data.attr("points"));
  }
  join(data.attr("losses"));
  const nb::object model = data.attr("operator");
  if (model.is_none()) return;

  // The data outlives the call, and keeps these functions.
  const nb::handle multiply = model.attr("_multiply");
  const nb::handle cross = model.attr("_cross");
  const auto size = nb::cast<Index>(data.attr("size"));
  matrix_ = view_of(model, "_matrix");
  if (!multiply.is_none())
    gram_ =
        std::make_unique<CalledOperator>(multiply, size, nb::cast<bool>(model.attr("_float32")));
  problem_.model = {.initial_outputs = view_of(model, "_initial_outputs"),
                    .test_initial_outputs = view_of(model, "_test_initial_outputs")};
  if (cross.is_none()) return;
  const Index test_rows = call_on(cross, Matrix(1, size)).cols();
  const Index rows_per_point =
      std::max<Index>(1, problem_.y.rows() > 0 ? size / problem_.y.rows() : 1);
  problem_.model.test_points = test_rows / rows_per_point;
  problem_.model.cross = [cross](MatrixView coefficients) { return call_on(cross, coefficients); };
}

void Data::join(nb::handle losses) {
  for (const nb::handle loss : losses) {
    const std::vector<Term> terms = terms_from(loss.attr("terms"));
    losses_.push_back(join_terms(terms, terms_from(loss.attr("test_terms")),
                                 losses_.empty() ? nullptr : &losses_[0]));
    problem_.terms = std::ssize(terms);
    problem_.rivals.push_back(losses_.back().model.get());
  }
  if (losses_.empty()) return;
  problem_.own_model = problem_.rivals[0];
  problem_.y = losses_[0].y;
  problem_.test_y = losses_[0].test_y;
  problem_.own_points = problem_.y.rows();
}

void Data::prepare(const Execution& execution) {
  if (matrix_.data() != nullptr)
    gram_ = gram_operator({}, matrix_, {KernelKind::precomputed}, Precision::float64, execution);
  problem_.gram = gram_.get();
}

}  // namespace tangentia::python
