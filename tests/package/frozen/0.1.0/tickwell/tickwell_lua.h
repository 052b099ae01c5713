/* Tickwell for programs that embed Lua 5.4 (releases 5.4.4 to 5.4.8, 64-bit).
 * Link with -ltickwell_lua -ltickwell. Profiles are started with tickwell.h.
 *
 * Lua's stack is only read: no hook is set. */

#ifndef TICKWELL_TICKWELL_LUA_H_
#define TICKWELL_TICKWELL_LUA_H_

#include "tickwell/tickwell.h"

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

/* Shows the state's functions and coroutines in the calling thread's samples,
 * until lua_close. Call it again from any other thread that takes the state
 * over. Returns TW_UNAVAILABLE for a build of Lua that it does not know. */
tw_status tw_lua_attach(struct lua_State* state);

/* Attaches the state, and reports its allocations to TW_MODE_ALLOC profiles
 * until lua_close. This wraps the state's allocator, so lua_getallocf then
 * gives the wrapper and its user pointer. */
tw_status tw_lua_track_allocations(struct lua_State* state);

/* Why this thread's latest call of one of those two failed. */
const char* tw_lua_last_error(void);

/* lua_resume, with the coroutine shown in samples. Coroutines that Lua code
 * resumes need nothing. */
int tw_lua_resume(struct lua_State* coroutine, struct lua_State* from,
                  int argument_count, int* result_count);

/* The `tickwell` module, for luaL_requiref. It attaches the state. */
int luaopen_tickwell(struct lua_State* state);

#ifdef __cplusplus
}
#endif

#endif /* TICKWELL_TICKWELL_LUA_H_ */
