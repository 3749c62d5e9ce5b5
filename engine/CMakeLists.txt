gpsr_add_layer(engine)
target_link_libraries(gpsr_engine
  PUBLIC gpsr_operators gpsr_solver gpsr_fmt nlohmann_json::nlohmann_json
  PRIVATE Eigen3::Eigen Threads::Threads ZLIB::ZLIB gpsr_date gpsr_udunits)

set_source_files_properties(config/version.cpp PROPERTIES COMPILE_DEFINITIONS "${GPSR_VERSION_DEFINITIONS}")

# Moves the sources that match these patterns out of the engine, into the library gpsr_NAME of this kind.
function(gpsr_split_off name kind)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  get_target_property(engine_sources gpsr_engine SOURCES)
  list(REMOVE_ITEM engine_sources ${sources})
  set_property(TARGET gpsr_engine PROPERTY SOURCES ${engine_sources})
  add_library(gpsr_${name} ${kind} ${sources})
  gpsr_build_as_one(gpsr_${name})
endfunction()

# The part of the engine that has no loop over rows or trees, and so does not repay full optimization.
gpsr_split_off(bookkeeping OBJECT config/*.cpp data/units/*.cpp report/*.cpp results/*.cpp run/*.cpp
               support/json.cpp)
target_link_libraries(gpsr_bookkeeping PRIVATE gpsr_operators gpsr_solver gpsr_fmt nlohmann_json::nlohmann_json
                      ZLIB::ZLIB gpsr_rapidjson gpsr_udunits)
target_compile_options(gpsr_bookkeeping PRIVATE -O1)
target_sources(gpsr_engine PRIVATE $<TARGET_OBJECTS:gpsr_bookkeeping>)

# A library of its own compiles beside the rest.
gpsr_split_off(forms OBJECT forms/*.cpp fit/prediction.cpp)
target_link_libraries(gpsr_forms PRIVATE gpsr_operators gpsr_solver gpsr_boost_math Eigen3::Eigen)
target_sources(gpsr_engine PRIVATE $<TARGET_OBJECTS:gpsr_forms>)

gpsr_split_off(informed OBJECT knowledge/*.cpp finish/structured/*.cpp finish/informed.cpp finish/restored.cpp fit/group*.cpp)
target_link_libraries(gpsr_informed PRIVATE gpsr_operators gpsr_solver gpsr_fmt Eigen3::Eigen)
target_compile_options(gpsr_informed PRIVATE -O1)
target_sources(gpsr_engine PRIVATE $<TARGET_OBJECTS:gpsr_informed>)

# Among the rest, the reader would pass the compiler's limit on inlining.
gpsr_split_off(reader OBJECT data/csv/*.cpp support/encoding.cpp support/lines.cpp support/strings.cpp)
target_link_libraries(gpsr_reader PRIVATE gpsr_kernels gpsr_fmt ZLIB::ZLIB gpsr_boost_locale gpsr_fast_float)
target_compile_options(gpsr_reader PRIVATE -O3)
target_sources(gpsr_engine PRIVATE $<TARGET_OBJECTS:gpsr_reader>)

# Only the command needs MPI.
gpsr_split_off(cluster STATIC cluster/*.cpp)
target_link_libraries(gpsr_cluster PUBLIC gpsr_engine)
target_compile_options(gpsr_cluster PRIVATE -O1)

# The search cannot link to anything that knows a problem's formula.
gpsr_split_off(judge OBJECT study/judge/*.cpp)
target_link_libraries(gpsr_judge PRIVATE gpsr_engine Eigen3::Eigen)
target_compile_options(gpsr_judge PRIVATE -O1)
gpsr_split_off(study STATIC study/problems/*.cpp study/sweep/*.cpp)
target_link_libraries(gpsr_study PUBLIC gpsr_cluster PRIVATE gpsr_judge Threads::Threads)
# Its code runs once a sweep or once a run.
target_compile_options(gpsr_study PRIVATE -O1)

if(GPSR_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(GPSR_MPI AND MPI_CXX_FOUND)
  target_link_libraries(gpsr_cluster PRIVATE MPI::MPI_CXX)
  set_source_files_properties(cluster/ranks.cpp PROPERTIES COMPILE_DEFINITIONS GPSR_HAS_MPI)
endif()
