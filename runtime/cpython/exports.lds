{ global: PyInit_tickwell; tickwell_cpython_preload; local: *; };
