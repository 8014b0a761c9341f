# The program that tells a signal for the whole job from one for perfrt alone.

EXECUTABLES += libexec/perfrt/signal-witness

$(BUILD)/libexec/perfrt/signal-witness: $(OBJ)/tools/lib/signal_witness/main.o
	$(call step,LINK)
	$Q$(LINK) $^ -o $@

# Before LIKWID's commands go, which takes their common folder along if it is empty.
uninstall-likwid-commands: uninstall-witness
uninstall-witness:
	$Qrm -f "$${TARGET:?}/libexec/perfrt/signal-witness"

.PHONY: uninstall-witness
