# A project of its own, which builds the example against an installed Stiction.
cmake_minimum_required(VERSION 3.22)
project(rollout LANGUAGES C)
find_package(stiction REQUIRED)
add_executable(rollout rollout.c)
target_link_libraries(rollout PRIVATE stiction::stiction)
