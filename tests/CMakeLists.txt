# Each folder that holds .cpp files becomes the program test-FOLDER, except for these:
#   support/   helpers, which every test program links
#   simt/      the fiber executor and its own tests
#   device/    also linked against the executor, as test-device-simt, -simt-asan and -simt-tsan
#   executor/  linked only into those three
# Each FOLDER/test_NAME.py is run by pytest, as the test FOLDER-NAME.

find_package(GTest REQUIRED)

add_library(gpsr_test_options INTERFACE)
target_compile_options(gpsr_test_options INTERFACE -O0)
target_compile_definitions(gpsr_test_options INTERFACE GPSR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(gpsr_test_options INTERFACE gpsr_options GTest::gmock GTest::gtest)

add_subdirectory(simt)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(gpsr_test_support STATIC ${sources} $<TARGET_OBJECTS:gpsr_api>)
target_link_libraries(gpsr_test_support PUBLIC gpsr_test_options gpsr_study gpsr_engine)
target_include_directories(gpsr_test_support PUBLIC ${PROJECT_SOURCE_DIR}/apps/library/include)
# The float64 references are here, and they do most of the tests' arithmetic.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)

# Adds the program test-NAME from the libraries that follow, and has CTest run it.
function(gpsr_add_test_program name)
  add_executable(test-${name})
  target_link_libraries(test-${name} PRIVATE ${ARGN} gpsr_test_support)
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders simt support)

set(executor_tests "")
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${folder}_tests OBJECT ${sources})
  target_link_libraries(${folder}_tests PRIVATE gpsr_test_support)
  if(folder MATCHES "^(device|executor)$")
    list(APPEND executor_tests ${folder}_tests)
  endif()
  if(NOT folder STREQUAL executor)
    gpsr_add_test_program(${folder} ${folder}_tests gpsr_gpu GTest::gtest_main)
  endif()
endforeach()

# The kernels that only tests launch. simt/ builds them for the executor.
if(GPSR_HAS_CUDA)
  add_library(device_test_steps OBJECT device/cuda/steps.cu)
  target_compile_options(device_test_steps PRIVATE --expt-relaxed-constexpr)
  gpsr_keep_ptxas_report(device_test_steps)
else()
  add_library(device_test_steps OBJECT device/cuda/absent.cpp)
endif()
target_link_libraries(device_test_steps PRIVATE gpsr_options)
target_link_libraries(test-device PRIVATE device_test_steps)

if(executor_tests)
  gpsr_add_test_program(device-simt ${executor_tests} simt_main gpsr_simt)
  gpsr_add_test_program(device-simt-asan ${executor_tests} simt_main gpsr_simt_asan)
  gpsr_add_test_program(device-simt-tsan ${executor_tests} simt_main gpsr_simt_tsan)
endif()

# The two programs with the executor for their GPU.
add_executable(gpsr-simt simt/faults.cpp)
target_link_libraries(gpsr-simt PRIVATE gpsr_simt gpsr_command)
add_executable(gpsr-bench-simt)
target_link_libraries(gpsr-bench-simt PRIVATE gpsr_simt gpsr_benchmarks)

# What an H100 would feel of a run. It needs nvcc's reports, so .ci/run calls it and CTest does not.
file(GLOB sources CONFIGURE_DEPENDS simt/counts/*.cpp)
add_executable(gpsr-counts ${sources} ../bench/regimes.cpp ../bench/searches.cpp ../bench/trial.cpp ../bench/workload.cpp)
target_link_libraries(gpsr-counts PRIVATE gpsr_simt_traced gpsr_engine)

# scripts/test names a Python that has scripts/lib/requirements.txt.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(programs
  PYTHONPATH=${PROJECT_BINARY_DIR}/python
  GPSR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr
  GPSR_BENCH=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr-bench
  GPSR_BENCH_SIMT=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr-bench-simt
  GPSR_SIMT=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr-simt)
file(GLOB scripts CONFIGURE_DEPENDS */test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.py$" "\\1-\\2" name ${script})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${programs}")
endforeach()
