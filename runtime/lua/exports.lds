{ global: tw_lua_*; luaopen_tickwell; tw_adapter_attach; local: *; };
