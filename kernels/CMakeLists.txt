gpsr_add_layer(kernels)
target_link_libraries(gpsr_kernels PRIVATE OpenMP::OpenMP_CXX gpsr_fmt)
