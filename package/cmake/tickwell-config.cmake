# Defines tickwell::tickwell, tickwell::static, tickwell::lua,
# tickwell::hashtable and tickwell::table, wherever the package has been unpacked.

if(TARGET tickwell::tickwell)
  return()
endif()
get_filename_component(_tickwell_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(tickwell::tickwell SHARED IMPORTED)
set_target_properties(tickwell::tickwell PROPERTIES
  IMPORTED_LOCATION "${_tickwell_prefix}/lib/libtickwell.so")

add_library(tickwell::static STATIC IMPORTED)
set_target_properties(tickwell::static PROPERTIES
  IMPORTED_LOCATION "${_tickwell_prefix}/lib/libtickwell.a"
  INTERFACE_LINK_LIBRARIES "z;m;-pthread")

add_library(tickwell::lua SHARED IMPORTED)
set_target_properties(tickwell::lua PROPERTIES
  IMPORTED_LOCATION "${_tickwell_prefix}/lib/libtickwell_lua.so"
  INTERFACE_LINK_LIBRARIES tickwell::tickwell)

add_library(tickwell::hashtable INTERFACE IMPORTED)
set_target_properties(tickwell::hashtable PROPERTIES
  INTERFACE_COMPILE_FEATURES cxx_std_20)

add_library(tickwell::table INTERFACE IMPORTED)

set_target_properties(tickwell::tickwell tickwell::static tickwell::hashtable tickwell::table
  PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_tickwell_prefix}/include")
unset(_tickwell_prefix)
