# Puts the hooks of profiling.c into Duktape 2.7's source.
/^struct duk_activation {/a volatile uintptr_t native_frame;
/act->flags |= DUK_ACT_FLAG_PREVENT_YIELD;/i act->native_frame = tw_stack_address();
/^DUK_LOCAL void duk__convert_to_func_template(.*{/,/^}/ s/^}/DEFINE_TOP(thr); }/
/p = duk__load_func(thr, p, p_end);/a DEFINE_TOP(thr);
/^DUK_INTERNAL void duk_free_hbuffer(/a if (tw_is_recording(vm)) tw_function_retire(vm, (uintptr_t)h);
