# The simulated x86 PMU. Scenarios skip without it.

ifeq ($(CROSS_COMPILE)$(SANITIZE)$(shell uname -m),x86_64)
programs: $(BUILD)/tests/programs/simulator
endif

$(BUILD)/tests/programs/simulator: $(wildcard tests/simulator/*)
	$(call step,CC)
	$Q$(CC) $(LANGUAGE) -Wall -Wextra $(CPPFLAGS) $(CFLAGS) $(filter %.c,$^) $(LDFLAGS) -o $@
