# How scripts/wheel's build differs, so that auditwheel can make it run on any Linux with glibc 2.28.

# manylinux's libstdc++ is GCC 7's, which lacks <filesystem> and <charconv>. The module's version script hides our copy.
# libgcc_s stays shared, since glibc unwinds an exiting thread with it.
add_link_options(-static-libstdc++ LINKER:--as-needed)
set(ZLIB_USE_STATIC_LIBS ON)

install(DIRECTORY ${GPSR_LICENSES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
