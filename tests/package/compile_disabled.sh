#!/usr/bin/env bash
# compile_disabled.sh INCLUDE_FOLDER CC CXX FLAG...
#
# With TICKWELL_DISABLED and no library, links a C and a C++ program that take
# the address of every function that the headers declare without it.
set -euo pipefail
include=$1

printf '#include <tickwell/%s.h>\n' tickwell adapter crash stats tickwell_lua >disabled.c
gcc -I "$include" -DNDEBUG -fsyntax-only -aux-info prototypes disabled.c
{
  echo 'int main(void) { void (*volatile used)(void); tw_profile* profile = NULL;'
  # An adapter defines the first, only table.h calls the second, and some become macros.
  grep -oP '\btw_\w+(?= \((?!\*))' prototypes | grep -vx -e tw_adapter_attach -e tw_stats_table_event |
    sed 's/.*/#ifndef &\nused = (void (*)(void))&;\n#endif/'
  echo 'return !used || tw_profile_start(NULL, &profile) != TW_UNAVAILABLE; }'
} >>disabled.c
cat - disabled.c <<<'#include <tickwell/tickwell.hpp>' >disabled.cc

flags=(-DTICKWELL_DISABLED -pedantic -Wall -Wextra -Werror -I "$include" "${@:4}")
"$2" -std=c99 "${flags[@]}" disabled.c -o disabled_c
"$3" -std=c++11 "${flags[@]}" disabled.cc -o disabled_cpp
