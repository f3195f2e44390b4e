#pragma once

#include "answer.hpp"
#include "options.hpp"

namespace tangentia::cli {

Answer run_forecast(const Options& options);
Answer run_kernel(const Options& options);
Answer run_spectrum(const Options& options);

}  // namespace tangentia::cli
