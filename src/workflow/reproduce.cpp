
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

std::string caption_of(const Figure& figure) {
  return figure.id +
         (figure.reduction.empty() ? ", at the paper's size" : ", reduced: " + figure.reduction);
}

List finding_records(const Figure& figure) {
  List records;
  for (const auto& [claim, paper, ours, holds] : figure.findings)
    records.emplace_back(
        Record{{"claim", claim}, {"paper", paper}, {"ours", ours}, {"holds", holds}});
  return records;
}

const FieldTable<const Figure>& figure_fields() {
  using R = const Figure;
  static const FieldTable<R> fields{
      {"id", &R::id, "Such as basri-6a"},
      {"title", &R::title, "What it shows"},
      {"reduction", &R::reduction, "How the run differs from the paper's"},
      {"findings", finding_records, "The paper's results beside ours"},
      {"exponent", [](R& r) { return member_of(r.exponent, &PowerLaw::exponent); },
       "The p with which the steps grow as k^p"},
      {"interval", [](R& r) { return interval_of(r.exponent); }, "Its 95% interval"},
      {"margin", [](R& r) { return member_of(r.exponent, &PowerLaw::margin); },
       "Half of that interval"},
      {"paper_exponent", &R::paper_exponent, "The paper's p", Shown::if_present}};
  return fields;
}

Answer describe_figures(const Request& request, std::span<const Figure> figures, bool all) {
  Answer answer;
  TextTable& table = answer.tables.emplace_back();
  table.push_back({"figure", "result", "paper", "ours", "agrees"});
  Index agreeing = 0;
  List parts;
  for (const Figure& figure : figures) {
    for (const Finding& finding : figure.findings) {
      table.push_back(
          {figure.id, finding.claim, finding.paper, finding.ours, finding.holds ? "yes" : "no"});
      agreeing += finding.holds;
    }
    for (Chart chart : figure.charts) {
      if (all) chart.title = figure.id + ": " + chart.title;
      answer.charts.push_back(chart);
    }
    answer.notes.push_back(caption_of(figure) + ".");
    if (all)
      parts.emplace_back(std::make_shared<Answer>(describe_figures(request, {&figure, 1}, false)));
    if (!all) add_fields(figure_fields(), figure, request, answer);
    if (!all && figure.exponent && figure.paper_exponent) {
      answer.headlines = {
          {std::format("{:.2f}", figure.exponent.value_or({}).exponent), "our exponent"},
          {std::format("{:.2f}", figure.paper_exponent.value_or(0)), "the paper's"}};
    }
    answer.caption = caption_of(figure);
  }
  if (all) answer.fields.set("figures", std::move(parts));
  answer.headlines.emplace_back(
      std::format("{} of {}", agreeing, table.size() - 1),
      all ? "results agree with the papers" : "results agree with the paper");
  answer.plotted = answer.charts.size();
  answer.lines.push_back(std::format(
      "{}{} of {} agree with the paper{}.", all || figures.empty() ? "" : figures[0].title + ": ",
      agreeing, counted(std::ssize(table) - 1, "result"), all ? "s" : ""));
  return answer;
}

}  // namespace

Interface reproduce_interface() {
  Interface interface(
      under("Experiment", {{"seed", Type::seed, "Of the weights and the points [0]"}}) +
          keywords_only({{"size",
                          Type::choice,
                          "Full is the paper's protocol [standard]",
                          {"tiny", "standard", "full"}}}),
      figure_fields());
  interface.fields.push_back({"figures", "list[Figure] | None", "Each of all the experiments"});
  return interface;
}

Answer run_reproduce(const Request& request, const std::string& id, ReproduceOptions sources,
                     const std::function<void(const Figure&, const std::string&)>& on_figure) {
  using enum ExperimentSize;
  ReproduceOptions settings = std::move(sources);
  const std::optional<std::string> size = request.given.get<std::string>("size");
  settings.size = size == "full" ? full : size == "tiny" ? tiny : standard;
  request.given.take("seed", settings.seed);
  const bool all = id == "all";
  std::vector<Figure> figures;
  bool cancelled = false;
  try {
    for (const Experiment& experiment : all ? experiments() : std::vector<Experiment>{{id}}) {
      settings.on_estimate = [&](double seconds) {
        if (seconds < 1) return;
        request.say(
            std::format("{}: this part should take about {}.", experiment.id, duration(seconds)));
      };
      figures.push_back(reproduce(experiment.id, settings, request.execution));
      if (on_figure) on_figure(figures.back(), caption_of(figures.back()));
    }
  } catch (const Cancelled&) {
    cancelled = true;
  }
  Answer answer = describe_figures(request, figures, all);
  if (settings.size == tiny)
    answer.lines = {"A tiny run shows that an experiment works; its results mean nothing."};
  answer.cancelled = cancelled;
  if (cancelled)
    answer.lines.emplace_back(settings.remember ? "It was interrupted; the same command resumes."
                                                : "It was interrupted.");
  return answer;
}

}  // namespace tangentia::workflow
