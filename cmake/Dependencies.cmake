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

# Adds the target gpsr_NAME, which gives the include path of HEADER.
function(gpsr_find_headers name header package)
  string(TOUPPER GPSR_${name}_INCLUDE folder)
  find_path(${folder} ${header})
  gpsr_require(${folder} ${package})
  add_library(gpsr_${name} INTERFACE)
  target_include_directories(gpsr_${name} SYSTEM INTERFACE ${${folder}})
endfunction()

gpsr_find_package(CLI11 libcli11-dev)
gpsr_find_package(Eigen3 libeigen3-dev NO_MODULE)
gpsr_find_package(fmt libfmt-dev)
gpsr_find_package(nlohmann_json nlohmann-json3-dev)
gpsr_find_package(spdlog libspdlog-dev)
gpsr_find_package(ZLIB zlib1g-dev)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

gpsr_find_headers(boost_locale boost/locale/encoding_utf.hpp libboost-dev)
gpsr_find_headers(boost_math boost/math/distributions/students_t.hpp libboost-dev)
gpsr_find_headers(date date/date.h libhowardhinnant-date-dev)
gpsr_find_headers(fast_float fast_float/fast_float.h libfast-float-dev)
gpsr_find_headers(random123 Random123/philox.h librandom123-dev)
gpsr_find_headers(rapidjson rapidjson/reader.h rapidjson-dev)

gpsr_find_headers(sleef sleef.h libsleef-dev)
find_library(GPSR_SLEEF_LIBRARY sleef REQUIRED)
target_link_libraries(gpsr_sleef INTERFACE ${GPSR_SLEEF_LIBRARY})
