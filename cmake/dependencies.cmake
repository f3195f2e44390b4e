# What the library links. Both the build and the installed package read this file.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(TANGENTIA_HIGHWAY REQUIRED IMPORTED_TARGET GLOBAL libhwy>=1.0)
# OpenBLAS by name, because find_package(BLAS) may pick the slow reference BLAS.
pkg_check_modules(TANGENTIA_OPENBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
