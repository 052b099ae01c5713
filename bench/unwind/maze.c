#include "bench/unwind/maze.h"

typedef void Room(const uint16_t* path, int depth, void (*leaf)(void));
static Room* const kRooms[kMazeFunctions];

// Each writes out f(10000) to f(13333): five digits of base four, after a 1.
#define TIMES_4(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define TIMES_16(f, n) \
  TIMES_4(f, n##0) TIMES_4(f, n##1) TIMES_4(f, n##2) TIMES_4(f, n##3)
#define TIMES_64(f, n) \
  TIMES_16(f, n##0) TIMES_16(f, n##1) TIMES_16(f, n##2) TIMES_16(f, n##3)
#define TIMES_256(f, n) \
  TIMES_64(f, n##0) TIMES_64(f, n##1) TIMES_64(f, n##2) TIMES_64(f, n##3)
#define FOR_EACH_ROOM(f) \
  TIMES_256(f, 10) TIMES_256(f, 11) TIMES_256(f, 12) TIMES_256(f, 13)

#define DEFINE_ROOM(n)                                                       \
  static void Room##n(const uint16_t* path, int depth, void (*leaf)(void)) { \
    volatile int locals[1 + (n) % 31];                                       \
    locals[0] = (n);                                                         \
    if (depth == 0) {                                                        \
      leaf();                                                                \
    } else {                                                                 \
      kRooms[*path](path + 1, depth - 1, leaf);                              \
    }                                                                        \
    locals[0] += (n) % 3 == 0 ? depth + *(path - 1) : 1;                     \
  }
#define LIST_ROOM(n) Room##n,

FOR_EACH_ROOM(DEFINE_ROOM)
static Room* const kRooms[kMazeFunctions] = {FOR_EACH_ROOM(LIST_ROOM)};

void EnterMaze(const uint16_t* path, int depth, void (*leaf)(void)) {
  kRooms[*path](path + 1, depth - 1, leaf);
  __asm__ volatile("");  // Rules out a tail call.
}
