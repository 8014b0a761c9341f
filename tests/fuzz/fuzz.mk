# Each tests/fuzz/NAME.c becomes a fuzzer, and a program that replays inputs without libFuzzer.

FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_TARGETS ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 120
FUZZ_BUILD := $(BUILD)/tests/fuzzing

FUZZ_REPLAY := $(OBJ)/tests/fuzz/support/replay.o
FUZZ_OBJECTS := $(filter-out $(FUZZ_REPLAY),$(call objects,tests/fuzz/support/*.c)) \
	$(filter-out %/main.o,$(REPORT_OBJECTS)) $(TOOL_ARCHIVES)
FUZZ_LINK = $(LINK) $(addprefix -Wl$(comma)--wrap=memory_,take give keep keep_text) $(filter %.o,$^) $(filter-out %.o,$^) \
	$(REPORT_LIBS) -pthread -ldl -o $@

$(call objects,tests/fuzz/*.c tests/fuzz/support/*.c): PACKAGE_CFLAGS = $(call package_cflags,jansson)

$(FUZZ_NAMES:%=$(BUILD)/tests/programs/fuzz/%): $(BUILD)/tests/programs/fuzz/%: \
		$(OBJ)/tests/fuzz/%.o $(FUZZ_REPLAY) $(FUZZ_OBJECTS)
	$(call step,LINK)
	$Q$(FUZZ_LINK)

$(FUZZ_NAMES:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: $(OBJ)/tests/fuzz/%.o $(FUZZ_OBJECTS)
	$(call step,LINK)
	$Q$(FUZZ_LINK) -fsanitize=fuzzer

$(BUILD)/tests/programs/fuzz/launchers $(BUILD)/fuzzers/launchers: $(OBJ)/tools/perfrt/launchers/parameter_text.o
$(BUILD)/tests/programs/fuzz/seccomp_profiles $(BUILD)/fuzzers/seccomp_profiles: \
	$(call module_objects,seccomp)
$(foreach name,code_files perf_maps,$(BUILD)/tests/programs/fuzz/$(name) $(BUILD)/fuzzers/$(name)): \
	$(call module_objects,stacks)
$(BUILD)/tests/programs/fuzz/letters $(BUILD)/fuzzers/letters: \
	$(call objects,tools/observer/letter.c tools/observer/overlap.c tools/observer/short_commands.c)

programs: $(FUZZ_NAMES:%=$(BUILD)/tests/programs/fuzz/%)

fuzz: ## fuzz each parser for FUZZ_SECONDS
	@$(INSTALL_PACKAGES) build fuzz
	@$(MAKE) $(PARALLEL) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g' \
		SANITIZE=address,undefined,float-cast-overflow,fuzzer-no-link \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/fuzzers/%)
	@tests/fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

.PHONY: fuzz
