#include "tangentia/execution.hpp"

namespace tangentia {

std::string_view version() { return TANGENTIA_VERSION; }

}  // namespace tangentia
