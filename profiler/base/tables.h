// The profiler's own hash tables: named, so that a statistics dump shows them,
// and on mimalloc.
//   Map<uint64_t, FrameId, "frames by address"> frames_;

#pragma once

#include "tickwell/hashtable/flat_map.h"
#include "tickwell/hashtable/flat_set.h"
#include "tickwell/hashtable/mimalloc_allocator.h"

namespace tickwell {

// There is one library for debug and release hosts, so its statistics are
// switched on at run time, unless the build has ruled them out.
#if defined(TICKWELL_STATS) || !defined(NDEBUG)
inline constexpr TableMode kProfilerTableMode = kDefaultTableMode;
#else
inline constexpr TableMode kProfilerTableMode = TableMode::kOnRequest;
#endif

template <typename Key, typename Value, TableName kName,
          typename Traits = DefaultTraits<Key>>
using Map =
    FlatMap<Key, Value, Named<kName, Traits>,
            MimallocAllocator<std::pair<const Key, Value>>, kProfilerTableMode>;

template <typename Key, TableName kName, typename Traits = DefaultTraits<Key>>
using Set = FlatSet<Key, Named<kName, Traits>, MimallocAllocator<Key>,
                    kProfilerTableMode>;

}  // namespace tickwell
