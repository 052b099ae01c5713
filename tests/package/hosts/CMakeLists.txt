cmake_minimum_required(VERSION 3.16)
project(host CXX)
find_package(tickwell 0.1 REQUIRED)

add_library(host OBJECT own_allocator.cc)
target_link_libraries(host PRIVATE tickwell::hashtable)

add_executable(shared_host $<TARGET_OBJECTS:host>)
target_link_libraries(shared_host PRIVATE tickwell::tickwell)
add_executable(static_host $<TARGET_OBJECTS:host>)
target_link_libraries(static_host PRIVATE tickwell::static)
