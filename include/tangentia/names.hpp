#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "tangentia/forecast.hpp"
#include "tangentia/presets.hpp"
#include "tangentia/scaling.hpp"
#include "tangentia/train.hpp"

// The words for each choice, in flags, in Python and in output alike.

namespace tangentia {

template <class T>
using Names = std::vector<std::pair<std::string_view, T>>;

inline Names<Preset> names(Preset /*tag*/) {
  return {{"ntk", Preset::ntk},           {"two-layer", Preset::two_layer},
          {"standard", Preset::standard}, {"pytorch", Preset::pytorch},
          {"siren", Preset::siren},       {"conv", Preset::conv}};
}
inline Names<Pooling> names(Pooling /*tag*/) {
  return {{"flatten", Pooling::flatten}, {"average", Pooling::average}};
}
inline Names<Activation> names(Activation /*tag*/) {
  using enum Activation;
  return {{"relu", relu}, {"leaky-relu", leaky_relu}, {"erf", erf},  {"gelu", gelu}, {"sine", sine},
          {"tanh", tanh}, {"sigmoid", sigmoid},       {"silu", silu}};
}
inline Names<TrustLimit> names(TrustLimit /*tag*/) {
  using enum TrustLimit;
  return {{"none", none}, {"width", width}, {"drift", drift}, {"instability", instability}};
}
inline Names<RealMethod> names(RealMethod /*tag*/) {
  using enum RealMethod;
  return {{"linear", linear}, {"trained", trained}, {"leaps", leaps}, {"scaled", scaled}};
}
inline Names<RealLimit> names(RealLimit /*tag*/) {
  using enum RealLimit;
  return {{"none", none},
          {"steps", steps},
          {"effort", effort},
          {"memory", memory},
          {"cancelled", cancelled}};
}
inline Names<TwoLayerBias> names(TwoLayerBias /*tag*/) {
  using enum TwoLayerBias;
  return {{"none", none}, {"zero", zero}, {"homogeneous", homogeneous}, {"gaussian", gaussian}};
}
inline Names<Scaling> names(Scaling /*tag*/) {
  using enum Scaling;
  return {{"standard", standard}, {"centered", centered}, {"unit", unit}, {"none", none}};
}
inline Names<Loss> names(Loss /*tag*/) {
  using enum Loss;
  return {{"half-mse", half_mse},
          {"mse", mse},
          {"half-sse", half_sse},
          {"cross-entropy", cross_entropy}};
}
inline Names<Precision> names(Precision /*tag*/) {
  return {{"float32", Precision::float32}, {"float64", Precision::float64}};
}
inline Names<KernelKind> names(KernelKind /*tag*/) {
  return {{"ntk", KernelKind::ntk},
          {"nngp", KernelKind::nngp},
          {"finite", KernelKind::finite},
          {"precomputed", KernelKind::precomputed}};
}
inline Names<ForecastStatus> names(ForecastStatus /*tag*/) {
  using enum ForecastStatus;
  return {{"converges", converges},
          {"never", never},
          {"unstable", unstable},
          {"unresolved", unresolved},
          {"none", none}};
}
inline Names<ForecastLimit> names(ForecastLimit /*tag*/) {
  using enum ForecastLimit;
  return {{"none", none},          {"steps", steps},       {"products", products},
          {"memory", memory},      {"rounding", rounding}, {"frequencies", frequencies},
          {"cancelled", cancelled}};
}

inline Names<Start> names(Start /*tag*/) {
  return {{"zero", Start::zero}, {"random", Start::random}};
}
inline Names<Optimizer> names(Optimizer /*tag*/) {
  return {{"gd", Optimizer::gd}, {"adam", Optimizer::adam}};
}
inline Names<Schedule> names(Schedule /*tag*/) {
  using enum Schedule;
  return {{"constant", constant}, {"cosine", cosine}, {"linear", linear}};
}
inline Names<Engine> names(Engine /*tag*/) {
  return {{"arcs", Engine::arcs}, {"fused", Engine::fused}, {"dense", Engine::dense}};
}
inline Names<StopReason> names(StopReason /*tag*/) {
  using enum StopReason;
  return {{"converged", converged},
          {"out_of_steps", out_of_steps},
          {"diverged", diverged},
          {"cancelled", cancelled}};
}

template <class T>
std::string listed_names(const Names<T>& choices) {
  std::string words;
  for (const auto& choice : choices)
    words += (words.empty() ? "" : "|") + std::string(choice.first);
  return words;
}

template <class T>
T parse_name(const Names<T>& choices, std::string_view text) {
  for (const auto& [word, value] : choices) {
    if (word == text) return value;
  }
  throw std::invalid_argument("'" + std::string(text) + "' is not one of " + listed_names(choices));
}

template <class T>
std::string_view name_of(T value) {
  const Names<T> all = names(value);
  return std::ranges::find(all, value, &Names<T>::value_type::second)->first;
}

}  // namespace tangentia
