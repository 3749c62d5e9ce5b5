# Finds what the build needs. pip cannot bring any of it, so one message names all that is missing.
set(missing_packages "")
if(NOT CMAKE_CXX_COMPILER_LOADED)
  list(APPEND missing_packages g++)
endif()

macro(gpsr_require found package)
  if(NOT ${found})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

# A package's own CMake files need a compiler, so without one it counts as missing.
macro(gpsr_find_package name package)
  if(CMAKE_CXX_COMPILER_LOADED)
    find_package(${name} QUIET ${ARGN})
  endif()
  gpsr_require(${name}_FOUND ${package})
endmacro()

# Adds the target gpsr_NAME, which gives the include path of HEADER.
macro(gpsr_find_headers name header package)
  string(TOUPPER GPSR_${name}_INCLUDE folder)
  find_path(${folder} ${header})
  gpsr_require(${folder} ${package})
  add_library(gpsr_${name} INTERFACE)
  target_include_directories(gpsr_${name} SYSTEM INTERFACE ${${folder}})
endmacro()

gpsr_find_package(CLI11 libcli11-dev)
gpsr_find_package(Eigen3 libeigen3-dev NO_MODULE)
gpsr_find_package(fmt libfmt-dev)
gpsr_find_package(nlohmann_json nlohmann-json3-dev)
gpsr_find_package(spdlog libspdlog-dev)
gpsr_find_package(ZLIB zlib1g-dev)
if(GPSR_PYTHON)
  gpsr_find_package(Python python3-dev 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
endif()

gpsr_find_headers(boost_locale boost/locale/encoding_utf.hpp libboost-dev)
gpsr_find_headers(boost_math boost/math/distributions/students_t.hpp libboost-dev)
gpsr_find_headers(date date/date.h libhowardhinnant-date-dev)
gpsr_find_headers(fast_float fast_float/fast_float.h libfast-float-dev)
gpsr_find_headers(random123 Random123/philox.h librandom123-dev)
gpsr_find_headers(rapidjson rapidjson/reader.h rapidjson-dev)
gpsr_find_headers(sleef sleef.h libsleef-dev)
find_path(GPSR_UDUNITS_INCLUDE udunits2.h PATH_SUFFIXES udunits2)
gpsr_require(GPSR_UDUNITS_INCLUDE libudunits2-dev)

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(SORT missing_packages)
  list(JOIN missing_packages " " names)
  # CMake does not wrap a line that is indented, so it can be copied.
  message(FATAL_ERROR "gpsr cannot be built without these packages, as Debian and Ubuntu call them:\n"
                      "  apt-get install ${names}\n"
                      "Install them or your system's equivalents. A wheel from scripts/wheel needs none of them.")
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_library(GPSR_SLEEF_LIBRARY sleef REQUIRED)
target_link_libraries(gpsr_sleef INTERFACE ${GPSR_SLEEF_LIBRARY})
include(${CMAKE_CURRENT_LIST_DIR}/Udunits.cmake)

if(GPSR_MANYLINUX)
  # Their shared libraries would need a newer libstdc++ than manylinux allows.
  add_library(gpsr_fmt ALIAS fmt::fmt-header-only)
  add_library(gpsr_spdlog ALIAS spdlog::spdlog_header_only)
else()
  add_library(gpsr_fmt ALIAS fmt::fmt)
  add_library(gpsr_spdlog ALIAS spdlog::spdlog)
endif()
