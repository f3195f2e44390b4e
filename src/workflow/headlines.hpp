#pragma once

#include "workflow/request.hpp"

// The large figures of a page, and the scores of an image.

namespace tangentia::workflow {

/// Whether the target is the brightness of an image's pixels, from 0 to 1.
bool is_photograph(const Problem& problem);

/// In dB, for a residual on the test pixels if there are any. Absent if the data is no photograph.
std::optional<double> psnr_of(double residual, const Problem& problem);

/// Leads with a fit's score: the PSNR of an image, or else any accuracy, or else the residual.
/// The score is that of the test points if there are any, and `whose` says of what, and when.
void add_score(const Problem& problem, double residual, std::optional<double> accuracy,
               const std::string& whose, Answer& answer);

void add_headlines(const Problem& problem, const Forecast& forecast,
                   const ForecastOptions& settings, Answer& answer);
void add_headlines(const Problem& problem, const Training& training, Answer& answer);

}  // namespace tangentia::workflow
