#include "bench/tables/vm/works.h"

#if __has_include(<boost/unordered/unordered_flat_map.hpp>)
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/version.hpp>

tickwell::bench::vm::Contestant tickwell::bench::vm::Boost() {
  return EnterPeer<boost::unordered_flat_map>(
      "Boost " + std::to_string(BOOST_VERSION / 100000) + "." +
      std::to_string(BOOST_VERSION / 100 % 1000));
}
#else
tickwell::bench::vm::Contestant tickwell::bench::vm::Boost() {
  return {"Boost"};
}
#endif
