# The assembler reads the tables.
$(call objects,backends/modules/likwid_names/names.c): backends/modules/likwid_names/codes.txt \
	backends/modules/likwid_names/socket_names.txt groups/data/likwid.txt

# Without nodelete: the table is needed only while names are looked up.
$(BUILD)/lib/perfrt/likwid_names.so: private LINK_SHARED = $(LINK) -shared -Wl,-z,defs,--as-needed
