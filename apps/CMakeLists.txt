# The tests link gpsr_command a second time, against the fiber executor.
file(GLOB sources CONFIGURE_DEPENDS gpsr/*.cpp)
add_library(gpsr_command OBJECT ${sources})
target_link_libraries(gpsr_command PUBLIC gpsr_study gpsr_engine CLI11::CLI11 gpsr_spdlog)
# CLI11 and spdlog take several times as long to optimize as to compile, and nothing here is hot. At -O0, though,
# the linker would take this library's slow copies of the standard library's templates for the whole engine.
target_compile_options(gpsr_command PRIVATE -O1)
gpsr_build_as_one(gpsr_command)

add_executable(gpsr)
target_link_libraries(gpsr PRIVATE gpsr_command gpsr_gpu)

if(GPSR_MANYLINUX)
  install(TARGETS gpsr RUNTIME DESTINATION gpsr/bin)
  install(PROGRAMS gpsr/launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME gpsr)
elseif(SKBUILD)
  install(TARGETS gpsr RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(TARGETS gpsr)
endif()

add_subdirectory(library)
if(GPSR_PYTHON)
  add_subdirectory(python)
endif()
if(GPSR_TESTS)
  add_subdirectory(example)
endif()
