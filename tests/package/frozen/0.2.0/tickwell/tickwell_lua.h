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
TW_API tw_status tw_lua_attach(struct lua_State* state);

/* Attaches the state, and reports its allocations to TW_MODE_ALLOC profiles
 * until lua_close. This wraps the state's allocator, so lua_getallocf then
 * gives the wrapper and its user pointer. */
TW_API tw_status tw_lua_track_allocations(struct lua_State* state);

/* Why this thread's latest call of one of those two failed. */
TW_API const char* tw_lua_last_error(void);

/* lua_resume, with the coroutine shown in samples. Coroutines that Lua code
 * resumes need nothing. */
#ifndef TICKWELL_DISABLED
int tw_lua_resume(struct lua_State* coroutine, struct lua_State* from,
                  int argument_count, int* result_count);
#endif

/* The `tickwell` module, for luaL_requiref. It attaches the state. */
TW_API int luaopen_tickwell(struct lua_State* state);

#ifdef TICKWELL_DISABLED
TW_API tw_status tw_lua_attach(struct lua_State* state) {
  (void)state;
  return TW_OK;
}
TW_API tw_status tw_lua_track_allocations(struct lua_State* state) {
  return tw_lua_attach(state);
}
TW_API const char* tw_lua_last_error(void) { return tw_last_error(); }
/* There is no module. */
TW_API int luaopen_tickwell(struct lua_State* state) {
  (void)state;
  return 0;
}
#define tw_lua_resume lua_resume
#endif

#ifdef __cplusplus
}
#endif

#endif /* TICKWELL_TICKWELL_LUA_H_ */
