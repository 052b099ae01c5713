/* Looks to the loader like a Lua that Tickwell does not know. */

const char lua_ident[] = "$LuaVersion: Lua 5.9.1  Copyright $";

void* lua_newstate(void) { return 0; }

int main(void) { return 7; }
