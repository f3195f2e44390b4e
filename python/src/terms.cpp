#include "terms.hpp"

#include <nanobind/stl/tuple.h>

#include "called_model.hpp"

namespace tangentia::python {

std::vector<Term> terms_from(nb::handle list) {
  std::vector<Term> terms;
  for (const nb::handle item : list) {
    const auto [name, model, weight, blank] =
        nb::cast<std::tuple<std::string, const CalledModel*, double, Array>>(item);
    terms.push_back({name, model, weight, view(blank)});
  }
  return terms;
}

void bind_balancer(nb::module_& module) {
  nb::class_<Balancer>(module, "Balancer")
      .def(nb::init())
      .def("renew",
           [](Balancer& balancer, const std::vector<Index>& sizes, nb::handle probe) {
             balancer.renew(sizes, [probe](Index term, const Vector& signs) {
               return nb::cast<double>(probe(term, to_numpy(signs)));
             });
           })
      .def_prop_ro("traces", &Balancer::traces)
      .def_prop_ro("weights", &Balancer::weights);
}

}  // namespace tangentia::python
