# libperfrt-monitor, and the program behind `perfrt monitor`.

MONITOR_SONAME := libperfrt-monitor.so.0
MONITOR_OBJECTS := $(call objects,tools/monitor/*.c)
MONITOR_COMMAND_OBJECTS := $(call objects,tools/monitor/command/*.c)

EXECUTABLES += lib/$(MONITOR_SONAME) libexec/perfrt/perfrt-monitor
LINKS += lib/libperfrt-monitor.so
DATA += include/perfrt-monitor.h lib/pkgconfig/perfrt-monitor.pc

# pool.c stands in for base/system/memory.c, which is therefore never taken from the archive.
$(BUILD)/lib/$(MONITOR_SONAME): tools/monitor/exports.map $(MONITOR_OBJECTS) $(TOOL_ARCHIVES)
	$(call step,LINK)
	$Q$(LINK_SHARED) -Wl,--version-script,$^ -lm -pthread -ldl -o $@

$(BUILD)/lib/libperfrt-monitor.so: $(BUILD)/lib/$(MONITOR_SONAME)
	$Qln -sf $(<F) $@

$(BUILD)/include/perfrt-monitor.h: tools/monitor/perfrt-monitor.h
	$(call step,COPY)
	$Qcp $< $@

MONITOR_LIBS = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib' -lperfrt-monitor

$(BUILD)/libexec/perfrt/perfrt-monitor: $(MONITOR_COMMAND_OBJECTS) \
		$(TOOL_ARCHIVES) | $(BUILD)/lib/libperfrt-monitor.so
	$(call step,LINK)
	$Q$(LINK) $^ -Wl,--as-needed $(MONITOR_LIBS) -lm -pthread -ldl -o $@

MONITOR_PROGRAMS := $(BUILD)/tests/programs/monitor_agent
$(MONITOR_PROGRAMS): | $(BUILD)/lib/libperfrt-monitor.so $(BUILD)/include/perfrt-monitor.h
$(MONITOR_PROGRAMS): private PROGRAM_LIBS = $(LDFLAGS) $(LINK_FLAGS) $(MONITOR_LIBS) -pthread -lm

# Before LIKWID's commands go, which takes their common folder along if it is empty.
uninstall-likwid-commands: uninstall-monitor
uninstall-monitor:
	$Qrm -f "$${TARGET:?}/libexec/perfrt/perfrt-monitor"

.PHONY: uninstall-monitor
