#pragma once

#include <nlohmann/json.hpp>

#include "workflow/answer.hpp"

namespace tangentia::cli {

using Json = nlohmann::ordered_json;

/// A table becomes a list of rows, a matrix of one column a flat list, and what is not finite null.
Json json_of(const workflow::Value& value);
Json json_of(const workflow::Record& record);

}  // namespace tangentia::cli
