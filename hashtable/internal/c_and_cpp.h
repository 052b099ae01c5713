/* The layout, probing and sizing of a table are written once, in what C99 and
 * C++ have in common, for tickwell/table.h and for the C++ tables. Their names
 * start with twi_, for "Tickwell internal". */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TWI_FUNCTION inline
#define TWI_OUTLINED __attribute__((noinline)) inline
#define TWI_CONSTANT inline constexpr
#define TWI_NULL nullptr
#define TWI_CAST(type, value) static_cast<type>(value)
#define TWI_ADDRESS(pointer) reinterpret_cast<uintptr_t>(pointer)
#else
#define TWI_FUNCTION static inline
#define TWI_OUTLINED __attribute__((noinline, unused)) static
#define TWI_CONSTANT __attribute__((unused)) static const
#define TWI_NULL NULL
#define TWI_CAST(type, value) ((type)(value))
#define TWI_ADDRESS(pointer) ((uintptr_t)(pointer))
#endif

#define TWI_INLINED __attribute__((always_inline)) TWI_FUNCTION
/* For longer functions, which would swell a debug build. */
#ifdef __OPTIMIZE__
#define TWI_INLINED_IF_OPTIMISED __attribute__((always_inline))
#else
#define TWI_INLINED_IF_OPTIMISED
#endif
#define TWI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TWI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The `type*` that lies `bytes` past `pointer`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them. */
#define TWI_AT(type, pointer, bytes)                                          \
  TWI_CAST(type*, TWI_CAST(void*, TWI_CAST(char*, TWI_CAST(void*, pointer)) + \
                                      (bytes)))
/* NOLINTEND(bugprone-macro-parentheses) */
