# For the arm64 guest. The program comes with and without landing pads, which change its PLT.
MOCK_MPI := $(BUILD)/tests/programs/mock_mpi
MOCK_MPI_LIBS = -L$(MOCK_MPI) -Wl,-rpath,'$$ORIGIN' -lmock

$(MOCK_MPI)/libmock.so: | $(OBJ)
$(MOCK_MPI)/libbinding.so: $(MOCK_MPI)/libmock.so
$(MOCK_MPI)/libbinding.so: private PROGRAM_LIBS += $(MOCK_MPI_LIBS)

# The linker warns that Debian's start files have none; the guest's CPU does not check.
$(MOCK_MPI)/app-bti: private PROGRAM_FLAGS += -mbranch-protection=standard -no-pie \
	-Wl,-z,force-bti
$(MOCK_MPI)/app-no-plt: private PROGRAM_FLAGS += -fno-plt
$(MOCK_MPI)/app-%: tests/programs/mock_mpi/app.c $(MOCK_MPI)/libbinding.so
	$(call step,CC)
	$Q$(COMPILE_PROGRAM) -O2 -g $< $(PROGRAM_LIBS) -lbinding $(MOCK_MPI_LIBS) -o $@
