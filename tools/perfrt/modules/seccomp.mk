CFLAGS_seccomp = $(call package_cflags,jansson)
LIBS_seccomp = $(call package_libs,jansson)
