{ global: tickwell_cpython_preload; local: *; };
