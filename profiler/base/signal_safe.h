#pragma once

// Marks a function that may run in a signal handler: it takes no lock,
// allocates nothing, prints nothing, trusts no pointer, and calls only its
// like. The handler itself saves and restores errno.
#define SIGNAL_SAFE
