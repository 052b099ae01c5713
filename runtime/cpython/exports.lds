{ global: PyInit_tickwell; tw_adapter_attach; local: *; };
