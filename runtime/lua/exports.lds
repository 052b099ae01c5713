{ global: tw_lua_*; luaopen_tickwell; tickwell_lua_preload*; local: *; };
