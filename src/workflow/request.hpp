#pragma once

#include "tangentia/bounds.hpp"
#include "tangentia/differentiable.hpp"
#include "workflow/answer.hpp"
#include "workflow/options.hpp"

namespace tangentia::workflow {

/// A network, with the defaults that its preset brings.
struct Net {
  Given settings;
  Network network{};
  std::string description{};
  Loss loss = Loss::half_mse;
  KernelKind kernel = KernelKind::ntk;

  [[nodiscard]] std::string note() const { return "Network: " + description + "."; }
  /// Refuses any setting, since `instead` takes the network's place.
  void refuse_beside(std::string_view instead) const;
};

/// What is known of the data beside its numbers.
struct Origin {
  std::vector<std::string> classes;  ///< One for each output, if the target is one-hot.
  Scaling scaling = Scaling::none;
  std::optional<Scaler> target_scaler;
  Index grid_rows = 0;  ///< Of an image, or 1 for a signal.
  Index grid_cols = 0;
  std::vector<Index> shape;  ///< Of one point, if it came with several axes.
  /// Where the points were among their file's rows of data or pixels. Default: in order.
  std::vector<Index> rows;
  std::vector<Index> test_rows;
  SphereFunction target;  ///< On the whole sphere, if the points are a uniform sample of it.
  std::vector<std::string> details;
};

/// Data that is ready to learn from.
struct Problem : Origin {
  MatrixView x;
  MatrixView y;
  MatrixView test_x;  ///< Without rows if there are no test points.
  MatrixView test_y;
  MatrixView on_sphere;  ///< The points before scaling or turning, if they lay on a sphere then.

  /// The user's own Gram matrix, in place of the network and the points.
  const SymmetricOperator* gram = nullptr;
  OperatorOptions model;
  /// Or the user's own model, whose first points train.
  const DifferentiableModel* own_model = nullptr;
  Index own_points = 0;
  /// If it joins the terms of a loss: their number, and for a tuning all models, itself first.
  Index terms = 0;
  std::vector<const DifferentiableModel*> rivals;

  [[nodiscard]] bool has_own_system() const { return gram != nullptr || own_model != nullptr; }
  [[nodiscard]] Index points() const;
  [[nodiscard]] Index test_points() const {
    if (own_model != nullptr) return own_model->points() - own_points;
    return gram != nullptr ? model.test_points : test_x.rows();
  }
  [[nodiscard]] bool has_test() const { return test_points() > 0; }
  /// Takes a row for each point and then for each test point, which together are one file's.
  [[nodiscard]] Matrix in_file_order(MatrixView values) const;
  /// Where frequencies are measured. Without rows if the points lie on no sphere.
  [[nodiscard]] MatrixView sphere_points() const;
};

struct Request {
  const Given& given;
  const Net& net;
  const Problem& problem;
  const Execution& execution;
  /// Tells the user something while the work goes on.
  std::function<void(const std::string&)> say = [](const std::string& /*line*/) {};
  bool wants_fields = true;
  bool wants_charts = true;
  /// The command shortens long lists in its JSON, and takes snapshots to chart the function.
  bool is_command = false;

  [[nodiscard]] Request with(const Net& other) const {
    return {given, other, problem, execution, say, wants_fields, wants_charts, is_command};
  }
  /// The other ranks only share the work.
  [[nodiscard]] bool is_first_rank() const {
    return execution.ranks == nullptr || execution.ranks->own() == 0;
  }
};

/// That of the problem's `gram` or `own_model`, to which it keeps references.
std::unique_ptr<TangentSystem> own_system(const Problem& problem, double ridge);

/// Says which model a prediction is of, and after how many steps.
std::string describe_fit(const Net& net, std::optional<Index> steps);

/// An answer that so far describes the data and the network.
Answer begin_answer(const Request& request);

/// The sphere and the target's frequencies, if there are any. Keeps a view of the problem.
std::optional<SphereData> sphere_data(const Request& request, Answer& answer);

/// Refuses test points that nothing would use, and a list of steps whose curve would not fit in
/// memory in the forms that it is wanted in. Each step takes as much as `numbers` of them.
void check_curve(const Request& request, Index numbers);

}  // namespace tangentia::workflow
