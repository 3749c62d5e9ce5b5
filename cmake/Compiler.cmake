# Without a compiler, Dependencies.cmake names it with whatever else is missing.
# pip's build sets CXX to the compiler that built Python, whether or not it is installed.
if("$ENV{CXX}" STREQUAL "")
  find_program(found_compiler NAMES c++ g++ clang++ icpx CC NO_CACHE)
else()
  get_filename_component(found_compiler "$ENV{CXX}" PROGRAM PROGRAM_ARGS compiler_options)
endif()
if(found_compiler OR CMAKE_CXX_COMPILER)
  enable_language(CXX)
else()
  message(NOTICE "gpsr: found no C++ compiler. CXX is \"$ENV{CXX}\".")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The library and the Python module are made of the command's objects.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # For a dependency outside the system's folders, as on a cluster.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Only the row kernels gain from -O3, and they ask for it. Elsewhere it costs build time.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# What every source file is built with. Never add -ffast-math: invalid trees are found by their NaNs.
add_library(gpsr_options INTERFACE)
target_include_directories(gpsr_options INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_options(gpsr_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi -fno-math-errno
                            -fno-semantic-interposition>
  $<$<AND:$<BOOL:${GPSR_WERROR}>,$<COMPILE_LANGUAGE:CXX>>:-Werror>)
