LIBS_unwind = -static-libgcc
