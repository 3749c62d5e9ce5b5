// A file named *.isa.cpp is built once for each instruction set, and defines `cpu_entries::GPSR_ISA`.
#pragma once

#include "kernels/device.hpp"

/// The function of the nearest namespace `cpu_entries` for this instruction set.
#ifdef __x86_64__
#define GPSR_CPU_ENTRY(isa) \
  ((isa) == Isa::kAvx512 ? cpu_entries::avx512 : ((isa) == Isa::kAvx2 ? cpu_entries::avx2 : cpu_entries::portable))
#else
#define GPSR_CPU_ENTRY(isa) cpu_entries::portable
#endif
