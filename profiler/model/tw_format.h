// The numbers that the .tw writer and reader share. docs/file-format.md gives
// their meaning. None may ever change or be reused.

#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tickwell::tw {

inline constexpr std::string_view kMagic = "\x89TWELL\r\n";
inline constexpr uint32_t kVersion = 1;
inline constexpr size_t kPartHeaderBytes = kMagic.size() + sizeof(kVersion);

enum class ChunkType : uint32_t {
  kTables = 1,
  kThread = 2,
  kSamples = 3,
  kMarkers = 4,
  kRecording = 5,
  kEnd = 6,
};

// Little-endian, like every processor that Tickwell runs on.
struct ChunkHeader {
  ChunkType type;
  uint32_t payload_bytes;
  uint32_t payload_checksum;
  // Of the fields above. It tells a damaged length from a file that was cut.
  uint32_t header_checksum;
};

inline uint32_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

inline uint32_t Checksum(const ChunkHeader& header) {
  return Checksum({reinterpret_cast<const char*>(&header),
                   offsetof(ChunkHeader, header_checksum)});
}

// The field numbers of each protobuf message.
namespace tables {
enum : uint32_t {
  kString = 1,
  kResource,
  kModule,
  kFunction,
  kFrame,
  kLabelSet,
  kStacks,
  kWeightType,
  kDefaultWeight,
};
}
namespace resource {
enum : uint32_t { kName = 1, kIsLibrary };
}
namespace binary {
enum : uint32_t { kPath = 1, kBuildId, kNeedsSymbols };
}
namespace function {
enum : uint32_t {
  kName = 1,
  kKind,
  kResource,
  kFile,
  kLine,
  kColumn,
  kOrdinal,
};
}
namespace frame {
enum : uint32_t {
  kFunction = 1,
  kLine,
  kCategory,
  kSubcategory,
  kIsInlined,
  kIsRuntimeInternal,
  kModule,
  kAddress,
  kColumn,
};
}
namespace label_set {
enum : uint32_t { kPairs = 1 };
}
namespace weight_type {
enum : uint32_t { kType = 1, kUnit };
}
namespace thread {
enum : uint32_t { kIndex = 1, kName, kTid, kPid, kProcessName };
}
namespace samples {
enum : uint32_t {
  kThread = 1,
  kStacks,
  kTimeDeltas,
  kTicks,
  kVmStates,
  kLabels,
  kWeights,
};
}
namespace weights {
enum : uint32_t { kWhole = 1, kReal };
}
namespace markers {
enum : uint32_t { kThread = 1, kMarker };
}
namespace marker {
enum : uint32_t { kName = 1, kDetail, kStart, kEnd };
}
namespace recording {
enum : uint32_t {
  kTitle = 1,
  kEngine,
  kMode,
  kDirectory,
  kPeriod,
  kRequestedPeriod,
  kStartUnix,
  kStartMonotonic,
  kDuration,
  kCpuTime,
  kCounter,
  kWarning,
  kDeoptimization,
};
}
namespace deoptimization {
enum : uint32_t { kFunction = 1, kFile, kLine, kColumn, kReason, kCount };
}
namespace counter {
enum : uint32_t { kName = 1, kDescription, kValue, kIsLoss };
}

}  // namespace tickwell::tw
