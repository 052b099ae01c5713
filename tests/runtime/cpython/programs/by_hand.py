"""Takes samples at chosen places, through the C API."""

import contextlib
import ctypes

import tickwell  # noqa: F401  Importing it attaches the interpreter.

library = ctypes.PyDLL("libtickwell.so")
take = library.tw_sample
take.argtypes = [ctypes.c_void_p, ctypes.c_uint64]
drain = library.tw_drain


@contextlib.contextmanager
def profile():
    options = ctypes.CDLL("./native.so").manual_options
    handle = ctypes.c_void_p()
    assert library.tw_profile_start(options, ctypes.byref(handle)) == 0
    yield
    assert library.tw_profile_save(handle, b"profile.tw", None) == 0
    library.tw_profile_free(handle)
