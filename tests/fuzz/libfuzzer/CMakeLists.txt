# A project of its own, for scripts/fuzz: it needs clang, and only the readers' sources.
cmake_minimum_required(VERSION 3.22)
project(gpsr_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
include(${root}/cmake/Udunits.cmake)
file(GLOB_RECURSE readers CONFIGURE_DEPENDS
  ${root}/engine/config/*.cpp ${root}/engine/data/csv/*.cpp ${root}/engine/data/units/*.cpp ${root}/engine/support/*.cpp)
list(FILTER readers EXCLUDE REGEX "/(atomic_file|version)\\.cpp$")
set(others
  engine/data/dates.cpp engine/data/load.cpp engine/data/memory.cpp engine/data/samples.cpp engine/data/screening.cpp
  engine/data/subsample.cpp engine/data/text_columns.cpp kernels/cpu/memory.cpp engine/formula/expression.cpp
  engine/formula/numbers.cpp engine/formula/parse.cpp engine/formula/print/text.cpp engine/formula/reserved.cpp
  engine/formula/symbols.cpp engine/results/checkpoint.cpp engine/search/state.cpp kernels/functions.cpp kernels/tree.cpp
  engine/data/groups.cpp engine/data/labels.cpp engine/formula/definitions.cpp engine/formula/template.cpp
  tests/fuzz/targets.cpp)
list(TRANSFORM others PREPEND ${root}/)

add_executable(fuzzer main.cpp ${readers} ${others})
target_include_directories(fuzzer PRIVATE ${root})
target_compile_definitions(fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(fuzzer PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -gline-tables-only)
target_compile_options(fuzzer PRIVATE -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/ignored.txt)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzzer PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB gpsr_udunits)
