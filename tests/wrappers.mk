# Programs for the wrappers' tests and benchmarks. Like those in runtimes.mk, none is sanitized.

WRAPPED := $(FOREIGN)/wrapped
WRAPPED_SOURCES := tests/programs/wrapped
WRAPPED_FLAGS := $(FOREIGN_FLAGS) -fno-builtin -U_FORTIFY_SOURCE
WRAPPED_LIBS := -L$(WRAPPED) -lcallee -Wl,-rpath,'$$ORIGIN' -ldl -lm
BIND_lazy := -Wl,-z,lazy
BIND_now := -Wl,-z,now,-z,relro
BIND_noplt := -fno-plt $(BIND_now)
BIND_nopie := -fno-pie -no-pie $(BIND_lazy)
BIND_profiled := -pg -rdynamic

CALLS_PROGRAMS := $(if $(call installed,$(CC)),$(addprefix wrapped/,libplugin.so librival.so \
	$(addprefix caller-,lazy now noplt nopie profiled) $(if $(HAVE_CXX),thrower)))
CALLS_PROGRAMS += $(foreach mpi,$(MPIS),$(addprefix calls/$(mpi)-,\
	c tooled tool.so polls $(if $(HAVE_FC),mpif module f08)))
CALLS_PROGRAMS += $(if $(HAVE_CXX),$(patsubst %,calls/%-awkward,$(filter mpich,$(MPIS))))

programs: $(addprefix $(FOREIGN)/,$(CALLS_PROGRAMS))
benchmarks: $(MPIS:%=$(BUILD)/tests/bench/mpi/ping_pong-%) \
	$(if $(filter openmpi,$(MPIS)),$(BUILD)/tests/bench/mpi/call_costs)

$(WRAPPED)/libcallee.so: $(WRAPPED_SOURCES)/callee.c $(WRAPPED_SOURCES)/callee.h
	$(call step,CC)
	$Q$(CC) $(WRAPPED_FLAGS) -shared -fPIC $< $(BIND_lazy) -o $@

$(WRAPPED)/libplugin.so: $(WRAPPED_SOURCES)/plugin.c $(WRAPPED)/libcallee.so
	$(call step,CC)
	$Q$(CC) $(WRAPPED_FLAGS) -shared -fPIC $< $(BIND_lazy) $(WRAPPED_LIBS) -o $@

# It has a twice() of its own.
$(WRAPPED)/librival.so: $(WRAPPED_SOURCES)/plugin.c $(WRAPPED_SOURCES)/callee.c
	$(call step,CC)
	$Q$(CC) $(WRAPPED_FLAGS) -shared -fPIC -DFACTOR=3 $^ $(BIND_lazy) -o $@

$(WRAPPED)/caller-%: $(WRAPPED_SOURCES)/caller.c $(WRAPPED)/libcallee.so
	$(call step,CC)
	$Q$(CC) $(WRAPPED_FLAGS) $< $(BIND_$*) $(WRAPPED_LIBS) -o $@

$(WRAPPED)/thrower: $(WRAPPED_SOURCES)/thrower.cpp $(WRAPPED)/libcallee.so
	$(call step,CXX)
	$Q$(CXX) $(WRAPPED_FLAGS) $< $(WRAPPED_LIBS) -o $@

$(FOREIGN)/calls/%-c: tests/programs/mpi/calls.c
	$(call step,MPICC)
	$Qmpicc.$* $(FOREIGN_FLAGS) $< -o $@

$(FOREIGN)/calls/%-polls: tests/programs/mpi/polls.c $(BUILD)/include/perfrt.h \
	$(BUILD)/lib/libperfrt-markers.so
	$(call step,MPICC)
	$Qmpicc.$* $(REGIONS_FLAGS) -o $@

$(FOREIGN)/calls/%-awkward: tests/programs/mpi/awkward.cpp
	$(call step,MPICXX)
	$Qmpicxx.$* $(FOREIGN_FLAGS) $< -ldl -o $@

$(FOREIGN)/calls/%-tooled: tests/programs/mpi/calls.c tests/programs/mpi/tool.c
	$(call step,MPICC)
	$Qmpicc.$* $(FOREIGN_FLAGS) $^ -o $@

$(FOREIGN)/calls/%-tool.so: tests/programs/mpi/tool.c
	$(call step,MPICC)
	$Qmpicc.$* $(FOREIGN_FLAGS) -shared -fPIC $< -o $@

$(FOREIGN)/calls/%: tests/programs/mpi/calls.F90 tests/wrappers.mk
	$(call step,MPIFC)
	$Qmpif90.$(call stem_part,1) -g -DBINDING_$(call stem_part,2) $< -o $@

$(BUILD)/tests/bench/mpi/ping_pong-%: tests/bench/mpi/ping_pong.c tests/bench/mpi/bare.h tests/bench/bench.h
	$(call step,MPICC)
	$Qmpicc.$* -O2 $(LANGUAGE) $< -ldl -o $@

$(BUILD)/tests/bench/mpi/call_costs: tests/bench/mpi/call_costs.c tests/bench/mpi/bare.h tests/bench/bench.h
	$(call step,MPICC)
	$Qmpicc.openmpi -O2 $(LANGUAGE) $< -ldl -o $@

$(BUILD)/lint/tests/bench/mpi/% $(BUILD)/lint/docs/examples/ring.c.%: LINT_FLAGS += $(call package_cflags,mpich)
