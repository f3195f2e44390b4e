#pragma once

namespace tangentia {

/// Whether `ulimit -v` or `-d` limits this process, so that memory counts once it is reserved.
bool has_address_limit();
/// What is left of that limit.
double unmapped_bytes();

}  // namespace tangentia
