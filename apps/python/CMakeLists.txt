execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# STABLE_ABI takes effect where pip is given wheel.py-api=cp312.
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE gpsr_api gpsr_gpu)
# Another module may bring its own CUDA runtime, or another version of a library.
target_link_options(_native PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION gpsr)
else()
  # With this folder in PYTHONPATH, `import gpsr` works without an install.
  set(package ${PROJECT_BINARY_DIR}/python/gpsr)
  set_property(TARGET _native PROPERTY LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gpsr gpsr/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gpsr/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
