#pragma once

#include "profiler/base/signal_safe.h"

// Calls function(argument) on the stack that ends at `top`, which is aligned to
// 16 bytes. Each processor has a file of its own for it.
extern "C" SIGNAL_SAFE void TickwellCallOnStack(void* argument,
                                                void (*function)(void*),
                                                void* top);
