{
  global:
    tw_private_watch_heap;
    malloc; calloc; realloc; reallocarray; free;
    aligned_alloc; memalign; posix_memalign; valloc;
    mmap; mmap64; mremap; munmap;
    /* These are withdrawn unless the allocator has its own. */
    _Znw*; _Zna*; _Zdl*; _Zda*; strdup; strndup;
  local: *;
};
