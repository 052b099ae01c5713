{ global: tw_adapter_attach; local: *; };
