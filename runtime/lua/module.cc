// require "tickwell". Lua's errors jump over these functions, so they hold
// nothing that needs a destructor.

#include <cstring>

#include "runtime/lua/allocations.h"
#include "runtime/lua/annotations.h"
#include "runtime/lua/lua_api.h"
#include "runtime/lua/raise.h"
#include "tickwell/tickwell_lua.h"

namespace {

// Each function's upvalue is a table of these boxes, by profile name.
struct ProfileBox {
  tw_profile* profile;
  bool is_running;
};
constexpr char kBoxType[] = "tickwell.profile";
constexpr int kProfiles = lua_upvalueindex(1);

constexpr const char* kModes[] = {"cpu", "wall", "alloc", nullptr};
constexpr const char* kEngines[] = {"auto", "perf", "timer", nullptr};
constexpr const char* kStartFields[] = {
    "name",     "path",      "hz",     "mode", "engine",
    "timeline", "max_depth", "rotate", "keep", nullptr};
constexpr const char* kSaveFields[] = {"name", "format", nullptr};

int IndexIn(const char* const* choices, const char* text) {
  for (int i = 0; choices[i] != nullptr; ++i) {
    if (strcmp(choices[i], text) == 0) return i;
  }
  return -1;
}

// Leaves a table at `index`, which is the top of the stack.
void CheckOptions(lua_State* state, int index, const char* const* fields) {
  lua_settop(state, index);
  if (lua_isnil(state, index)) {
    lua_newtable(state);
    lua_replace(state, index);
  }
  luaL_checktype(state, index, LUA_TTABLE);
  for (lua_pushnil(state); lua_next(state, index) != 0; lua_pop(state, 1)) {
    if (lua_type(state, -2) != LUA_TSTRING ||
        IndexIn(fields, lua_tostring(state, -2)) < 0) {
      luaL_error(state, "unknown option '%s'",
                 luaL_tolstring(state, -2, nullptr));
    }
  }
}

// The value stays on the stack, which keeps the string alive.
const char* TextOption(lua_State* state, int table, const char* field,
                       const char* fallback) {
  if (lua_getfield(state, table, field) == LUA_TNIL) return fallback;
  if (lua_type(state, -1) != LUA_TSTRING) {
    luaL_error(state, "option '%s' must be a string", field);
  }
  return lua_tostring(state, -1);
}

uint32_t ChoiceOption(lua_State* state, const char* field,
                      const char* const* choices) {
  const char* text = TextOption(state, 1, field, choices[0]);
  const int index = IndexIn(choices, text);
  if (index < 0) luaL_error(state, "unknown %s '%s'", field, text);
  return index;
}

uint32_t CountOption(lua_State* state, const char* field) {
  if (lua_getfield(state, 1, field) == LUA_TNIL) return 0;
  const lua_Integer count = lua_tointeger(state, -1);
  if (count <= 0 || count > UINT32_MAX) {
    luaL_error(state, "option '%s' must be a positive whole number", field);
  }
  return count;
}

uint32_t MillisecondsOption(lua_State* state, const char* field) {
  if (lua_getfield(state, 1, field) == LUA_TNIL) return 0;
  const lua_Number ms = 1000 * lua_tonumber(state, -1);
  if (!(ms >= 1 && ms <= UINT32_MAX)) {
    luaL_error(state, "option '%s' must be a positive number of seconds",
               field);
  }
  return static_cast<uint32_t>(ms);
}

int Succeed(lua_State* state, tw_status status) {
  tickwell::lua::RaiseIfFailed(state, status);
  lua_pushboolean(state, 1);
  return 1;
}

ProfileBox* FindBox(lua_State* state, const char* name) {
  lua_getfield(state, kProfiles, name);
  return static_cast<ProfileBox*>(lua_touserdata(state, -1));
}

ProfileBox& CheckBox(lua_State* state, const char* name) {
  ProfileBox* box = FindBox(state, name);
  if (box == nullptr || box->profile == nullptr) {
    luaL_error(state,
               *name ? "no profile '%s' was started" : "no profile was started",
               name);
  }
  return *box;
}

int FreeBox(lua_State* state) {
  auto* box = static_cast<ProfileBox*>(luaL_checkudata(state, 1, kBoxType));
  tw_profile_free(box->profile);
  *box = {};
  return 0;
}

int StartProfile(lua_State* state) {
  CheckOptions(state, 1, kStartFields);
  const bool no_timeline = lua_getfield(state, 1, "timeline") != LUA_TNIL &&
                           lua_toboolean(state, -1) == 0;
  const tw_profile_options options = {
      .size = sizeof(options),
      .name = TextOption(state, 1, "name", ""),
      .path = TextOption(state, 1, "path", nullptr),
      .mode = ChoiceOption(state, "mode", kModes),
      .flags = no_timeline ? uint32_t{TW_PROFILE_NO_TIMELINE} : 0,
      .frequency_hz = CountOption(state, "hz"),
      .rotate_ms = MillisecondsOption(state, "rotate"),
      .keep = CountOption(state, "keep"),
      .engine = ChoiceOption(state, "engine", kEngines),
      .max_depth = CountOption(state, "max_depth")};
  ProfileBox* box = FindBox(state, options.name);
  if (box == nullptr) {
    box = static_cast<ProfileBox*>(lua_newuserdatauv(state, sizeof(*box), 0));
    *box = {};
    luaL_setmetatable(state, kBoxType);
    lua_setfield(state, kProfiles, options.name);
  }
  if (box->is_running)
    return luaL_error(state, "the profile is already running");
  if (options.mode == TW_MODE_ALLOC) {
    const char* problem = tickwell::lua::TrackAllocations(state, {});
    if (problem != nullptr) return luaL_error(state, "%s", problem);
  }
  tw_profile* profile = nullptr;
  const tw_status status = tw_profile_start(&options, &profile);
  if (status == TW_OK) {
    tw_profile_free(box->profile);
    *box = {profile, true};
  }
  return Succeed(state, status);
}

int StopProfile(lua_State* state) {
  ProfileBox& box = CheckBox(state, luaL_optstring(state, 1, ""));
  box.is_running = false;
  return Succeed(state, tw_profile_stop(box.profile));
}

int SaveProfile(lua_State* state) {
  const char* path = luaL_optstring(state, 1, "profile.tw");
  CheckOptions(state, 2, kSaveFields);
  const ProfileBox& box = CheckBox(state, TextOption(state, 2, "name", ""));
  return Succeed(state,
                 tw_profile_save(box.profile, path,
                                 TextOption(state, 2, "format", nullptr)));
}

constexpr luaL_Reg kModuleFunctions[] = {{"start", StartProfile},
                                         {"stop", StopProfile},
                                         {"save", SaveProfile},
                                         {nullptr, nullptr}};

}  // namespace

int luaopen_tickwell(lua_State* state) {
  if (tw_lua_attach(state) != TW_OK) {
    return luaL_error(state, "tickwell: %s", tw_lua_last_error());
  }
  luaL_newmetatable(state, kBoxType);
  lua_pushcfunction(state, FreeBox);
  lua_setfield(state, -2, "__gc");
  lua_newtable(state);
  lua_newtable(state);
  luaL_setfuncs(state, kModuleFunctions, 1);
  tickwell::lua::AddAnnotationFunctions(state);
  return 1;
}
