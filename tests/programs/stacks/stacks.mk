# Programs that hold the stacks module themselves.
STACKS_PROGRAMS := $(addprefix $(BUILD)/tests/programs/stacks/,sampler stepper history)

programs: $(STACKS_PROGRAMS)
$(STACKS_PROGRAMS): $(BUILD)/%: $(OBJ)/%.o $(call module_objects,stacks) $(OBJ)/core.a
	$(call step,LINK)
	$Q$(LINK) $^ $(LIBS_stacks) -pthread -ldl -o $@

# For the arm64 guest, which has no compiler. Other scenarios build their own.
$(BUILD)/tests/programs/stacks/chains: PROGRAM_FLAGS += -O2 -fomit-frame-pointer \
	-mbranch-protection=pac-ret+leaf+bti
$(BUILD)/tests/programs/stacks/chains: | $(OBJ)
