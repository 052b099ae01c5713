// V8 accepts a start-up snapshot or a code cache only if it was made under the
// same flags, by a hash of those that are not at their defaults.
#pragma once

namespace tickwell::node {

// Keeps the flags that we set, and those that they imply, out of that hash.
// None of them changes what is stored. Returns false if V8 is not as expected.
bool HideOurFlagsFromHash(void* v8_function);

}  // namespace tickwell::node
