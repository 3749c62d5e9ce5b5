# How a folder becomes a target.
#
# The layers call the GPU through the functions that each declares in its cuda/ folder, and a program chooses
# their definitions when it links: gpsr_gpu (nvcc's output, or cuda/absent.cpp where there is no toolkit), or
# the same .cu files built for the tests' fiber executor.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(GPSR_ISAS portable avx2 avx512)
else()
  set(GPSR_ISAS portable)
endif()
set(GPSR_ISA_FLAGS_portable "")
set(GPSR_ISA_FLAGS_avx2 -mavx2 -mfma)
set(GPSR_ISA_FLAGS_avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)

# Compiles the target's sources as one file. Most of a file's time goes to the templates of the standard library, fmt
# and the JSON library, which they then share. So the private names of a target's files must differ.
function(gpsr_build_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPSR_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Adds the library gpsr_NAME from the current folder. A file named *.isa.cpp is built once for each instruction set.
function(gpsr_add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB_RECURSE isa_sources CONFIGURE_DEPENDS *.isa.cpp)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
  file(GLOB_RECURSE absent_sources CONFIGURE_DEPENDS absent.cpp)
  list(REMOVE_ITEM sources ${isa_sources} ${absent_sources} "")
  add_library(gpsr_${name} STATIC ${sources})
  target_link_libraries(gpsr_${name} PUBLIC gpsr_options)
  gpsr_build_as_one(gpsr_${name})
  set_property(GLOBAL APPEND PROPERTY GPSR_CUDA_SOURCES ${cuda_sources})
  set_property(GLOBAL APPEND PROPERTY GPSR_ABSENT_SOURCES ${absent_sources})
  if(NOT isa_sources)
    return()
  endif()
  foreach(isa IN LISTS GPSR_ISAS)
    add_library(gpsr_${name}_${isa} OBJECT ${isa_sources})
    target_compile_definitions(gpsr_${name}_${isa} PRIVATE GPSR_ISA=${isa})
    target_compile_options(gpsr_${name}_${isa} PRIVATE ${GPSR_ISA_FLAGS_${isa}} -ffp-contract=fast)
    target_link_libraries(gpsr_${name}_${isa} PRIVATE gpsr_options gpsr_sleef)
    target_sources(gpsr_${name} PRIVATE $<TARGET_OBJECTS:gpsr_${name}_${isa}>)
  endforeach()
endfunction()

# CI holds the kernels' registers, spills and stack to .ci/kernel-limits.txt.
function(gpsr_keep_ptxas_report target)
  target_compile_options(${target} PRIVATE -Xptxas=-v)
  set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
               sh ${PROJECT_SOURCE_DIR}/cmake/keep_ptxas_report.sh ${CMAKE_CUDA_COMPILER_LAUNCHER})
endfunction()

# Makes the machine code from the PTX that the target carries anyway, so that nvcc's front end runs once for all.
# No kernel uses an instruction that is newer than that PTX.
function(gpsr_share_ptx target)
  if(NOT CMAKE_CUDA_ARCHITECTURES MATCHES "^(((75|[89].|1..)-real;)+75|([0-9]+-real;)+70)-virtual$")
    return()
  endif()
  string(REGEX REPLACE ".*;(..)-virtual" "compute_\\1" ptx "${CMAKE_CUDA_ARCHITECTURES}")
  string(REGEX REPLACE "([0-9]+)-real;" "sm_\\1," codes "${CMAKE_CUDA_ARCHITECTURES}")
  string(REGEX REPLACE "..-virtual" ${ptx} codes ${codes})
  set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES OFF)
  target_compile_options(${target} PRIVATE "--generate-code=arch=${ptx},code=[${codes}]")
endfunction()

# Adds gpsr_gpu, an object library that each program links itself. Call it after the last layer.
function(gpsr_add_gpu_backend)
  if(GPSR_HAS_CUDA)
    get_property(sources GLOBAL PROPERTY GPSR_CUDA_SOURCES)
    add_library(gpsr_gpu OBJECT ${sources})
    target_compile_options(gpsr_gpu PRIVATE --expt-relaxed-constexpr -ftz=true -prec-div=false -prec-sqrt=false
                           $<$<BOOL:${GPSR_WERROR}>:-Werror=all-warnings>)
    target_link_libraries(gpsr_gpu PUBLIC CUDA::cudart_static)
    gpsr_share_ptx(gpsr_gpu)
    gpsr_keep_ptxas_report(gpsr_gpu)
  else()
    get_property(sources GLOBAL PROPERTY GPSR_ABSENT_SOURCES)
    add_library(gpsr_gpu OBJECT ${sources})
  endif()
  target_link_libraries(gpsr_gpu PUBLIC gpsr_options gpsr_random123)
endfunction()
