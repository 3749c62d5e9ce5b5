# Sets OUT to the architectures for this machine: machine code for its GPUs, or for sm_90 where it has none, and PTX
# that Turing and later can load. A GPU that the toolkit or the kernels cannot be built for gets no machine code.
function(gpsr_local_architectures out)
  set(oldest 70)  # The kernels' parameters are __grid_constant__.
  set(ptx 75)

  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE listed RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${listed}")
  if(failed OR NOT capabilities)
    set(capabilities 9.0)
  endif()
  list(REMOVE_DUPLICATES capabilities)
  list(TRANSFORM capabilities REPLACE "\\." "")

  set(nvcc ${CMAKE_CUDA_COMPILER})
  if(NOT nvcc)
    separate_arguments(nvcc UNIX_COMMAND "$ENV{CUDACXX}")  # It may hold options too.
  endif()
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE listed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${listed}")

  set(architectures "")
  foreach(capability IN LISTS capabilities)
    if(capability LESS oldest)
      message(NOTICE "gpsr: the kernels need sm_${oldest} or later, so gpsr will use the CPU in place of this "
                     "machine's sm_${capability}.")
    elseif(capability IN_LIST known)
      list(APPEND architectures ${capability}-real)
    elseif(capability LESS ptx)
      message(NOTICE "gpsr: this CUDA Toolkit does not build for sm_${capability}, so gpsr will use the CPU in place "
                     "of that GPU. CUDA 12 builds for it.")
    else()
      message(NOTICE "gpsr: this CUDA Toolkit does not know sm_${capability}, so the driver will compile gpsr for that "
                     "GPU when it first runs. A newer toolkit spares that wait.")
    endif()
  endforeach()
  set(${out} ${architectures} ${ptx}-virtual PARENT_SCOPE)
endfunction()
