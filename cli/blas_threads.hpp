#pragma once

namespace tangentia::cli {

/// OpenBLAS starts a thread for each core before `main`. Each spins for longer than a small job
/// takes, and reserves 128 MiB or tries forever. So the libraries load while the process may use
/// one core, and OpenBLAS adds threads only when a call asks for them. This gives the other cores
/// back.
void restore_cores();

}  // namespace tangentia::cli
