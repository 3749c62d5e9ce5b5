# The tests link gpsr_benchmarks a second time, against the fiber executor.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpsr_benchmarks OBJECT ${sources})
target_link_libraries(gpsr_benchmarks PUBLIC gpsr_study gpsr_engine CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)  # CLI11 is slow to optimize, and runs once.

add_executable(gpsr-bench)
target_link_libraries(gpsr-bench PRIVATE gpsr_benchmarks gpsr_gpu)
