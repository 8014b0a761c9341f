# Test programs, unit tests, benchmarks and the demo.

# FOLDER/NAME.{c,cpp,f90} becomes $(BUILD)/FOLDER/NAME, and FOLDER/libNAME.c becomes libNAME.so.
program_sources = $(wildcard $1/*.c $(if $(HAVE_CXX),$1/*.cpp) $(if $(HAVE_FC),$1/*.f90))
programs_in = $(foreach name,$(basename $(call program_sources,$1)),\
	$(BUILD)/$(name)$(if $(filter lib%,$(notdir $(name))),.so))

TEST_PROGRAMS := $(call programs_in,tests/programs)
BENCH_PROGRAMS := $(call programs_in,tests/bench)
UNIT_OBJECTS := $(call objects,tests/unit/*.c)

# What a program links follows from its source's name.
is_marked = $(filter marked% libmarked%,$(<F))$(filter tests/bench/%,$<)
uses_openmp = $(findstring omp,$(<F))$(filter docs/%,$<)
MARKER_LIBS = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib' -lperfrt-markers
PROGRAM_FLAGS = $(TARGET_FLAGS) -I$(BUILD)/include -Wall -Wextra $(if $(uses_openmp),-fopenmp)
PROGRAM_LIBS = $(LDFLAGS) $(LINK_FLAGS) -Wl,--as-needed $(if $(is_marked),$(MARKER_LIBS)) \
	$(if $(findstring papi,$(<F)),-lpapi) -pthread -ldl -lm
PROGRAM_DEPENDS = -MMD -MP -MF $(OBJ)/$(subst /,-,$<).d
COMPILE_PROGRAM = $(CC) $(LANGUAGE) $(PROGRAM_FLAGS) $(CPPFLAGS) $(CFLAGS) $(PROGRAM_DEPENDS)

MARKED_PROGRAMS := $(BENCH_PROGRAMS) \
	$(filter $(addprefix $(BUILD)/tests/programs/,marked% libmarked%),$(TEST_PROGRAMS))
$(MARKED_PROGRAMS): | $(BUILD)/lib/libperfrt-markers.so
$(TEST_PROGRAMS) $(MARKED_PROGRAMS): | $(BUILD)/include/perfrt.h $(OBJ)

$(OBJ):
	@mkdir -p $@

$(BUILD)/tests/%: tests/%.c tests/tests.mk
	$(call step,CC)
	$Q$(COMPILE_PROGRAM) $< $(PROGRAM_LIBS) -o $@

$(BUILD)/tests/%.so: tests/%.c tests/tests.mk
	$(call step,CC)
	$Q$(COMPILE_PROGRAM) -shared -fPIC $< $(PROGRAM_LIBS) -o $@

$(BUILD)/tests/%: tests/%.cpp tests/tests.mk
	$(call step,CXX)
	$Q$(CXX) -I. $(PROGRAM_FLAGS) $(CPPFLAGS) $(CXXFLAGS) $(PROGRAM_DEPENDS) $< $(PROGRAM_LIBS) -o $@

$(BUILD)/tests/%: tests/%.f90 tests/tests.mk $(addprefix $(BUILD)/,$(FORTRAN_DATA))
	$(call step,FC)
	$Q$(FC) $(PROGRAM_FLAGS) $(FFLAGS) -J$(@D) $< $(BUILD)/lib/libperfrt-fortran.a $(PROGRAM_LIBS) -o $@

$(BUILD)/demo/bin/%: docs/examples/%.c tests/tests.mk | $(OBJ)
	$(call step,CC)
	$Q$(COMPILE_PROGRAM) $< $(PROGRAM_LIBS) -o $@

# Criterion's macros make variable-length arrays and functions without prototypes.
$(UNIT_OBJECTS): WARNINGS := -Wall -Wextra
$(UNIT_OBJECTS): TUNING := -O0
$(UNIT_OBJECTS): PACKAGE_CFLAGS = $(call package_cflags,criterion jansson)

$(BUILD)/tests/unit-tests: $(UNIT_OBJECTS) $(filter-out %/main.o,$(REPORT_OBJECTS)) $(TOOL_ARCHIVES)
	$(call step,LINK)
	$Q$(CC) $(TARGET_FLAGS) $(CFLAGS) $(LDFLAGS) $(LINK_FLAGS) $^ $(call package_libs,criterion) \
		$(REPORT_LIBS) -lpfm -pthread -ldl -o $@

programs: $(TEST_PROGRAMS) ## build the programs that the scenarios run
programs: $(BUILD)/tests/programs/own_feature
$(BUILD)/tests/programs/own_feature: $(OBJ)/tests/programs/features/own_feature.o \
		$(filter-out %/standalone.o,$(MARKER_OBJECTS))
	$(call step,LINK)
	$Q$(LINK) $^ -pthread -ldl -o $@

# It seals records with the runtime's own code.
MANY_RECORDS := $(BUILD)/tests/programs/many_records $(BUILD)/tests/bench/many_records
$(MANY_RECORDS): $(OBJ)/core.a
$(MANY_RECORDS): private PROGRAM_LIBS += $(OBJ)/core.a

include tests/runtimes.mk
include tests/wrappers.mk tests/simulator/simulator.mk tests/programs/stacks/stacks.mk
include tests/programs/mock_mpi/mock_mpi.mk tests/fuzz/fuzz.mk tests/sanitizers.mk
unit-tests: $(BUILD)/tests/unit-tests
benchmarks: $(BENCH_PROGRAMS) $(addprefix $(BUILD)/tests/programs/marked_,budget sampled)

# What the scripts need to know of this build. They start a make of their own, without our flags.
SCRIPT_ENV = env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS BUILD='$(abspath $(BUILD))' CC='$(CC)' \
	CXX='$(CXX)' FC='$(FC)' SANITIZE='$(SANITIZE)'

test: ## run the unit tests and scenarios
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(PARALLEL) all programs $(if $(filter unit unit:%,$(or $(TESTS),unit)),unit-tests)
	@set -f; $(SCRIPT_ENV) tests/run $(TESTS)

test-slow: ## run the scenarios that `make test` leaves out for their length
	@$(MAKE) test TESTS=slow

PMU_GUEST_PROGRAMS := marked_exact marked_counting_threads monitor_agent marked_awkward marked_jumps \
	marked_sampled stacks/stepper stacks/sampler stacks/chains doacross_omp \
	$(addprefix mock_mpi/app-,plain bti no-plt) $(if $(LIBOMP),llvm/tails-arm64)

test-guests: ## run the scenarios that need another machine, under QEMU
	@$(INSTALL_PACKAGES) build test guests
	@$(MAKE) $(PARALLEL) all programs
	@$(if $(filter pmu pmu:%,$(or $(TESTS),pmu)),$(MAKE) $(PARALLEL) pmu-guest-build)
	@set -f; $(SCRIPT_ENV) BUILD_pmu='$(abspath $(BUILD))/arm64' tests/guests/run $(TESTS)

test-containers: ## run the scenarios with apptainer, podman, several hosts and newer MPIs
	@$(INSTALL_PACKAGES) build test containers
	@$(MAKE) $(PARALLEL) all programs
	@set -f; $(SCRIPT_ENV) tests/containers/run $(TESTS)

pmu-guest-build:
	@sysroot=$$(tests/guest sysroot) && $(MAKE) BUILD=$(BUILD)/arm64 SYSROOT="$$sysroot" \
		CROSS_COMPILE=aarch64-linux-gnu- CC=aarch64-linux-gnu-gcc CXX= FC= SANITIZE= \
		all $(addprefix $(BUILD)/arm64/tests/programs/,$(PMU_GUEST_PROGRAMS))

bench: ## measure what perfrt costs
	@$(INSTALL_PACKAGES) build bench
	@$(MAKE) $(PARALLEL) all benchmarks
	@$(SCRIPT_ENV) tests/bench/run

demo: ## explain an unmodified OpenMP program: its profile, its waiting and a finding
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(PARALLEL) all $(BUILD)/demo/bin/particles
	@rm -rf $(BUILD)/demo/perfrt.out
	OMP_NUM_THREADS=2 $(BUILD)/bin/perfrt run -o $(BUILD)/demo/perfrt.out $(BUILD)/demo/bin/particles

.PHONY: programs unit-tests benchmarks test test-slow test-guests test-containers pmu-guest-build bench demo
