# Test programs for other runtimes: MPI, LLVM's OpenMP, TBB and the JVM. Each is built only where
# its tools are installed, and scenarios skip without it. None is sanitized, and only
# tails-arm64 is cross-built.

FOREIGN := $(BUILD)/tests/programs
FOREIGN_FLAGS := -O1 -g -Wall -pthread
FOREIGN_INPUTS := tests/programs/seen.h tests/programs/scenario.h tests/runtimes.mk
installed = $(if $(CROSS_COMPILE)$(SANITIZE),,$(shell command -v $1))

LIBOMP := $(if $(call installed,clang),$(and \
	$(wildcard $(shell clang -print-file-name=include/omp-tools.h)),\
	$(wildcard $(shell clang -print-file-name=libomp.so.5))))
# Code that GCC compiled then finds its GOMP_ calls in libomp, and libgomp drops out.
LINK_libomp := -Wl,--as-needed $(LIBOMP)
OPENMPS := libgomp $(if $(LIBOMP),libomp)
MPIS := $(foreach mpi,openmpi mpich,$(if $(call installed,mpicc.$(mpi)),$(mpi)))

# mpi/MPI-OPENMP-c, and mpi/MPI-OPENMP-BINDING from Fortran.
FOREIGN_PROGRAMS := $(foreach mpi,$(MPIS),$(OPENMPS:%=mpi/$(mpi)-%-c) $(if $(HAVE_FC),\
	$(OPENMPS:%=mpi/$(mpi)-%-module) mpi/$(mpi)-libgomp-mpif mpi/$(mpi)-libgomp-f08))
FOREIGN_PROGRAMS += $(if $(filter openmpi,$(MPIS)),mpi/openmpi-spawn mpi/openmpi-random_waits)
FOREIGN_PROGRAMS += $(if $(filter openmpi,$(MPIS)),mpi/openmpi-odd_waits)
FOREIGN_PROGRAMS += $(MPIS:%=mpi/traffic/%)
FOREIGN_PROGRAMS += $(if $(filter openmpi,$(MPIS)),mpi/openmpi-phases)
FOREIGN_PROGRAMS += $(if $(LIBOMP),$(addprefix llvm/,\
	waits-clang waits-gcc \
	regions-clang regions-gcc teams-clang teams-gcc teams-with-tool libteam.so libtool.so))
FOREIGN_PROGRAMS += $(if $(LIBOMP),llvm/paths-clang)
FOREIGN_PROGRAMS += $(if $(call installed,$(CXX)),\
	$(shell $(PKG_CONFIG) --exists tbb 2>/dev/null && echo tbb/arena))
FOREIGN_PROGRAMS += $(if $(call installed,javac),java/Sizing.class)

programs: $(addprefix $(FOREIGN)/,$(FOREIGN_PROGRAMS))

stem_part = $(word $1,$(subst -, ,$*))

$(FOREIGN)/mpi/%-c: tests/programs/mpi/hybrid.c $(FOREIGN_INPUTS)
	$(call step,MPICC)
	$Q$(if $(filter %-libomp,$*),OMPI_CC=clang MPICH_CC=clang) mpicc.$(call stem_part,1) \
		$(FOREIGN_FLAGS) -fopenmp $< -o $@

$(FOREIGN)/mpi/openmpi-phases: tests/programs/mpi/phases.c
	$(call step,MPICC)
	$Qmpicc.openmpi $(FOREIGN_FLAGS) -fopenmp $< -o $@

$(FOREIGN)/mpi/openmpi-spawn: tests/programs/mpi/spawn.c $(FOREIGN_INPUTS)
	$(call step,MPICC)
	$Qmpicc.openmpi $(FOREIGN_FLAGS) $< -o $@

# gcc takes MPICH's MPI_STATUSES_IGNORE for an empty array.
$(MPIS:%=$(FOREIGN)/mpi/traffic/%): $(wildcard tests/programs/mpi/traffic/*) tests/runtimes.mk
	$(call step,MPICC)
	$Qmpicc.$(@F) $(FOREIGN_FLAGS) -Wno-stringop-overflow $(filter %.c,$^) -o $@

$(FOREIGN)/mpi/%: tests/programs/mpi/hybrid.F90 $(FOREIGN)/libseen.so $(FOREIGN_INPUTS)
	$(call step,MPIFC)
	$Qmpif90.$(call stem_part,1) -fopenmp -DBINDING_$(call stem_part,3) $< \
		$(LINK_$(call stem_part,2)) -L$(FOREIGN) -lseen -Wl,-rpath,'$$ORIGIN/..' -o $@

REGIONS_INPUTS := tests/programs/marked_regions_omp.c tests/programs/extra_time.h $(FOREIGN_INPUTS) \
	$(BUILD)/include/perfrt.h $(BUILD)/lib/libperfrt-markers.so
REGIONS_FLAGS = $(FOREIGN_FLAGS) -fopenmp -D_GNU_SOURCE -I. -I$(BUILD)/include $< -L$(BUILD)/lib \
	-Wl,-rpath,'$$ORIGIN/../../../lib' -lperfrt-markers

$(FOREIGN)/mpi/openmpi-random_waits: tests/programs/mpi/random_waits.c tests/programs/random.h \
	$(FOREIGN_INPUTS) $(BUILD)/include/perfrt.h $(BUILD)/lib/libperfrt-markers.so
	$(call step,MPICC)
	$Qmpicc.openmpi $(REGIONS_FLAGS) -o $@

$(FOREIGN)/mpi/openmpi-odd_waits: tests/programs/mpi/odd_waits.c $(FOREIGN_INPUTS)
	$(call step,MPICC)
	$Qmpicc.openmpi $(FOREIGN_FLAGS) -D_GNU_SOURCE -pthread $< -o $@

$(FOREIGN)/llvm/regions-clang: $(REGIONS_INPUTS)
	$(call step,CLANG)
	$Qclang $(REGIONS_FLAGS) -o $@

$(FOREIGN)/llvm/paths-clang: tests/programs/marked_paths_omp.c $(REGIONS_INPUTS)
	$(call step,CLANG)
	$Qclang $(REGIONS_FLAGS) -o $@

$(FOREIGN)/llvm/regions-gcc: $(REGIONS_INPUTS)
	$(call step,CC)
	$Qgcc $(REGIONS_FLAGS) $(LINK_libomp) -o $@

$(FOREIGN)/llvm/waits-clang: tests/programs/waits_omp.c $(FOREIGN_INPUTS)
	$(call step,CLANG)
	$Qclang $(FOREIGN_FLAGS) -fopenmp $< -o $@

$(FOREIGN)/llvm/waits-gcc: tests/programs/waits_omp.c $(FOREIGN_INPUTS)
	$(call step,CC)
	$Qgcc $(FOREIGN_FLAGS) -fopenmp $< $(LINK_libomp) -o $@

$(FOREIGN)/llvm/teams-clang: tests/programs/teams_omp.c $(FOREIGN_INPUTS)
	$(call step,CLANG)
	$Qclang $(FOREIGN_FLAGS) -fopenmp $< -o $@

$(FOREIGN)/llvm/teams-gcc: tests/programs/teams_omp.c $(FOREIGN_INPUTS)
	$(call step,CC)
	$Qgcc $(FOREIGN_FLAGS) -fopenmp $< $(LINK_libomp) -o $@

$(FOREIGN)/llvm/teams-with-tool: tests/programs/teams_omp.c $(FOREIGN)/llvm/libtool.so
	$(call step,CLANG)
	$Qclang $(FOREIGN_FLAGS) -fopenmp $< -L$(@D) -ltool -Wl,-rpath,'$$ORIGIN' -o $@

$(FOREIGN)/llvm/libteam.so: tests/programs/libteam_omp.c $(FOREIGN_INPUTS)
	$(call step,CLANG)
	$Qclang $(FOREIGN_FLAGS) -fopenmp -shared -fPIC $< -o $@

$(FOREIGN)/llvm/libtool.so: tests/programs/llvm/libtool.c $(FOREIGN_INPUTS)
	$(call step,CLANG)
	$Qclang $(FOREIGN_FLAGS) -shared -fPIC $< -o $@

$(FOREIGN)/llvm/tails-arm64: tests/programs/llvm/tails.c tests/runtimes.mk
	$(call step,CLANG)
	$Qclang --target=$(MACHINE) -O2 -g -fopenmp -fPIE -c $< -o $@.o
	$Q$(LINK) $@.o -l:libomp.so.5 -o $@

$(FOREIGN)/tbb/arena: tests/programs/tbb/arena.cpp $(FOREIGN_INPUTS)
	$(call step,CXX)
	$Q$(CXX) $(FOREIGN_FLAGS) $(call package_cflags,tbb) $< $(call package_libs,tbb) -o $@

$(FOREIGN)/java/%.class: tests/programs/java/%.java
	$(call step,JAVAC)
	$Qjavac -d $(@D) $<

$(BUILD)/lint/tests/programs/mpi/% $(BUILD)/lint/tests/records/%: LINT_FLAGS += $(call package_cflags,mpich)

benchmarks: $(if $(LIBOMP),$(BUILD)/tests/bench/parallel-clang)
$(BUILD)/tests/bench/parallel-clang: tests/bench/parallel_omp.c tests/bench/bench.h
	$(call step,CLANG)
	$Qclang -O2 -I. -fopenmp $< -o $@
