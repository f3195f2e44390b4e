#pragma once

#include <type_traits>

// Highway dispatches on plain functions, so a template is exported once for each precision.

/// Goes inside HWY_NAMESPACE, after `template <class T> ... name(...)`.
#define TANGENTIA_BOTH_PRECISIONS(name)       \
  constexpr auto& name##_float = name<float>; \
  constexpr auto& name##_double = name<double>

/// Goes inside `#if HWY_ONCE`. Defines `void name(const Job<T>&)` for float and double.
#define TANGENTIA_DISPATCH(name, Job)                                           \
  HWY_EXPORT(name##_float);                                                     \
  HWY_EXPORT(name##_double);                                                    \
  void name(const Job<float>& job) { HWY_DYNAMIC_DISPATCH(name##_float)(job); } \
  void name(const Job<double>& job) { HWY_DYNAMIC_DISPATCH(name##_double)(job); }

/// Loops over registers must be unrolled completely, or their arrays live in memory. Builds with a
/// sanitizer define it as nothing, since they would take minutes for each file.
#ifndef TANGENTIA_UNROLL
#define TANGENTIA_UNROLL _Pragma("GCC unroll 32")
#endif
