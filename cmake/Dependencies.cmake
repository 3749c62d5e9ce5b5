# Stops with the way out, since `pip install` cannot bring these libraries.
function(gpsr_require found package)
  if(NOT ${found})
    message(FATAL_ERROR "gpsr needs ${package}, as Debian and Ubuntu call it. scripts/setup, in gpsr's source, "
                        "installs all such packages there, and names them elsewhere.")
  endif()
endfunction()

macro(gpsr_find_package name package)
  find_package(${name} QUIET ${ARGN})
  gpsr_require(${name}_FOUND ${package})
endmacro()

gpsr_find_package(CLI11 libcli11-dev)
gpsr_find_package(Eigen3 libeigen3-dev NO_MODULE)
gpsr_find_package(fmt libfmt-dev)
gpsr_find_package(nlohmann_json nlohmann-json3-dev)
gpsr_find_package(spdlog libspdlog-dev)
gpsr_find_package(ZLIB zlib1g-dev)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

find_path(GPSR_BOOST_INCLUDE boost/math/distributions/students_t.hpp)
gpsr_require(GPSR_BOOST_INCLUDE libboost-dev)
add_library(gpsr_boost_math INTERFACE)
target_include_directories(gpsr_boost_math SYSTEM INTERFACE ${GPSR_BOOST_INCLUDE})

find_path(GPSR_RANDOM123_INCLUDE Random123/philox.h)
gpsr_require(GPSR_RANDOM123_INCLUDE librandom123-dev)
add_library(gpsr_random123 INTERFACE)
target_include_directories(gpsr_random123 SYSTEM INTERFACE ${GPSR_RANDOM123_INCLUDE})

find_path(GPSR_SLEEF_INCLUDE sleef.h)
gpsr_require(GPSR_SLEEF_INCLUDE libsleef-dev)
find_library(GPSR_SLEEF_LIBRARY sleef REQUIRED)
add_library(gpsr_sleef INTERFACE)
target_include_directories(gpsr_sleef SYSTEM INTERFACE ${GPSR_SLEEF_INCLUDE})
target_link_libraries(gpsr_sleef INTERFACE ${GPSR_SLEEF_LIBRARY})
