# The folders mirror the source's. A file's name says where it runs:
#   NAME_test.cpp           in the program test-FOLDER
#   NAME_device_test.cpp    in test-device, and on the fiber executor as test-device-simt, -simt-asan and -simt-tsan
#   NAME_executor_test.cpp  only in those three
#   test_NAME.py            by pytest, as the test FOLDER-NAME
# Every test program links helpers/. simt/ is the fiber executor, with its own tests.

find_package(GTest REQUIRED)

add_library(gpsr_test_options INTERFACE)
target_compile_options(gpsr_test_options INTERFACE -O0)
target_compile_definitions(gpsr_test_options INTERFACE GPSR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(gpsr_test_options INTERFACE gpsr_options GTest::gmock GTest::gtest)

add_subdirectory(simt)

file(GLOB sources CONFIGURE_DEPENDS helpers/*.cpp)
add_library(gpsr_test_helpers STATIC ${sources} $<TARGET_OBJECTS:gpsr_api>)
target_link_libraries(gpsr_test_helpers PUBLIC gpsr_test_options gpsr_study gpsr_engine)
target_include_directories(gpsr_test_helpers PUBLIC ${PROJECT_SOURCE_DIR}/apps/library/include)
# The float64 references are here, and they do most of the tests' arithmetic.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)

# Adds the program test-NAME from the libraries that follow, and has CTest run it.
function(gpsr_add_test_program name)
  add_executable(test-${name})
  target_link_libraries(test-${name} PRIVATE ${ARGN} gpsr_test_helpers)
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER sources EXCLUDE REGEX "^simt/")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  if(source MATCHES "_(device|executor)_test.cpp$")
    set(name ${CMAKE_MATCH_1})
  endif()
  if(NOT TARGET ${name}_tests)
    add_library(${name}_tests OBJECT)
    target_link_libraries(${name}_tests PRIVATE gpsr_test_helpers)
    if(NOT name STREQUAL executor)
      gpsr_add_test_program(${name} ${name}_tests gpsr_gpu GTest::gtest_main)
    endif()
  endif()
  target_sources(${name}_tests PRIVATE ${source})
endforeach()
target_sources(fuzz_tests PRIVATE fuzz/targets.cpp)
target_link_libraries(fit_tests PRIVATE Eigen3::Eigen)

# The kernels that only tests launch. simt/ builds them for the executor.
if(GPSR_HAS_CUDA)
  add_library(device_test_steps OBJECT kernels/cuda/steps.cu)
  target_compile_options(device_test_steps PRIVATE --expt-relaxed-constexpr)
  gpsr_keep_ptxas_report(device_test_steps)
else()
  add_library(device_test_steps OBJECT kernels/cuda/absent.cpp)
endif()
target_link_libraries(device_test_steps PRIVATE gpsr_options)
target_link_libraries(test-device PRIVATE device_test_steps)

gpsr_add_test_program(device-simt device_tests executor_tests simt_main gpsr_simt)
gpsr_add_test_program(device-simt-asan device_tests executor_tests simt_main gpsr_simt_asan)
gpsr_add_test_program(device-simt-tsan device_tests executor_tests simt_main gpsr_simt_tsan)

# The two programs with the executor for their GPU.
add_executable(gpsr-simt simt/faults.cpp)
target_link_libraries(gpsr-simt PRIVATE gpsr_simt gpsr_command)
add_executable(gpsr-bench-simt)
target_link_libraries(gpsr-bench-simt PRIVATE gpsr_simt gpsr_benchmarks)

# What an H100 would feel of a run. It needs nvcc's reports, so .ci/run calls it and CTest does not.
file(GLOB sources CONFIGURE_DEPENDS simt/counts/*.cpp)
add_executable(gpsr-counts ${sources} ../bench/regimes.cpp ../bench/searches.cpp ../bench/timed_batch.cpp
               ../bench/workload.cpp)
target_link_libraries(gpsr-counts PRIVATE gpsr_simt_traced gpsr_engine)

# scripts/test names a Python that has scripts/lib/requirements.txt.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(programs
  PYTHONPATH=${PROJECT_BINARY_DIR}/python
  GPSR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr
  GPSR_BENCH=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr-bench
  GPSR_BENCH_SIMT=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr-bench-simt
  GPSR_SIMT=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpsr-simt)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.py$" "\\1-\\2" name ${script})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${programs}")
endforeach()
