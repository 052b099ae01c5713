#include "runtime/lua/annotations.h"

#include "runtime/lua/adapter.h"
#include "runtime/lua/lua_api.h"
#include "runtime/lua/raise.h"
#include "runtime/lua/walker.h"

namespace tickwell::lua {
namespace {

// Weak in its keys: each coroutine that has had labels, and its wiper.
constexpr int kWipers = lua_upvalueindex(1);
constexpr int kWiperMetatable = lua_upvalueindex(2);

tw_status LabelCoroutine(lua_State* coroutine, const char* key,
                         const char* value) {
  return tw_coroutine_set_label(
      Adapter::Get()->vm, reinterpret_cast<Address>(coroutine), key, value);
}

// A wiper holds its coroutine, so the address is not reused before this runs.
int WipeLabels(lua_State* state) {
  if (lua_type(state, 1) == LUA_TUSERDATA &&
      lua_getiuservalue(state, 1, 1) == LUA_TTHREAD) {
    LabelCoroutine(lua_tothread(state, -1), nullptr, nullptr);
  }
  return 0;
}

void GiveWiper(lua_State* state) {
  lua_pushthread(state);
  if (lua_rawget(state, kWipers) != LUA_TNIL) return;
  lua_pushthread(state);
  lua_newuserdatauv(state, 0, 1);
  lua_pushthread(state);
  lua_setiuservalue(state, -2, 1);
  lua_pushvalue(state, kWiperMetatable);
  lua_setmetatable(state, -2);
  lua_rawset(state, kWipers);
}

int SetLabel(lua_State* state) {
  const char* key = luaL_checkstring(state, 1);
  const char* value = luaL_optstring(state, 2, nullptr);
  GiveWiper(state);
  ReportCoroutinesFromNowOn();
  return RaiseIfFailed(state, LabelCoroutine(state, key, value));
}

int Now(lua_State* state) {
  lua_pushinteger(state, static_cast<lua_Integer>(tw_now_ns()));
  return 1;
}

int AddMarker(lua_State* state) {
  return RaiseIfFailed(state, tw_marker_add(luaL_checkstring(state, 1),
                                            luaL_optstring(state, 2, nullptr),
                                            luaL_optinteger(state, 3, 0)));
}

constexpr luaL_Reg kAnnotationFunctions[] = {
    {"label", SetLabel}, {"now", Now}, {"mark", AddMarker}, {nullptr, nullptr}};

}  // namespace

void AddAnnotationFunctions(lua_State* state) {
  lua_newtable(state);
  lua_createtable(state, 0, 1);
  lua_pushliteral(state, "k");
  lua_setfield(state, -2, "__mode");
  lua_setmetatable(state, -2);
  lua_createtable(state, 0, 1);
  lua_pushcfunction(state, WipeLabels);
  lua_setfield(state, -2, "__gc");
  luaL_setfuncs(state, kAnnotationFunctions, 2);
}

}  // namespace tickwell::lua
