{ global: tickwell_luajit_preload; local: *; };
