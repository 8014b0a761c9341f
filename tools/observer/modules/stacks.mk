CFLAGS_stacks = $(call package_cflags,libdw)
LIBS_stacks = $(call package_libs,libdw)
