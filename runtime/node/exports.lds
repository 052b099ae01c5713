{ global: tickwell_node_preload; local: *; };
