#pragma once

namespace tangentia::cli {

/// OpenBLAS starts its threads before `main`, and each reserves 128 MiB or tries forever, so that
/// the process cannot even exit. Under `ulimit -v`, this starts the program again without them.
void restart_without_idle_threads(char** arguments);

}  // namespace tangentia::cli
