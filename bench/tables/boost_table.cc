#include "bench/tables/workload.h"

#if __has_include(<boost/unordered/unordered_flat_map.hpp>)
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/version.hpp>

tickwell::bench::Peer tickwell::bench::BoostTable() {
  return StandardShape<boost::unordered_flat_map>::Both(
      "Boost " + std::to_string(BOOST_VERSION / 100000) + "." +
      std::to_string(BOOST_VERSION / 100 % 1000));
}
#else
tickwell::bench::Peer tickwell::bench::BoostTable() {
  return {{"Boost"}, {"Boost"}};
}
#endif
