{ global: tw_*; local: *; };
