#pragma once

#include "workflow/request.hpp"

namespace tangentia::workflow {

/// The steps at which a chart shows the function of one-dimensional data; none for other data.
std::vector<Index> charted_steps(const Request& request, Index last);
/// The snapshots lie on the test points, if there are any. `whose` begins a picture's title.
void add_function_chart(const Problem& problem, std::span<const Snapshot> snapshots,
                        std::string_view whose, Answer& answer);

}  // namespace tangentia::workflow
