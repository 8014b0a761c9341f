# The Python package. Its library holds a copy of the markers, so that it needs no other file, and
# takes Python's functions from the interpreter that loads it.

PYTHON_PACKAGE := lib/python3/dist-packages/perfrt
PYTHON_LIBRARY := $(PYTHON_PACKAGE)/libperfrt-python.so
PYTHON_DATA := $(patsubst python/perfrt/%,$(PYTHON_PACKAGE)/%,\
	$(wildcard $(addprefix python/perfrt/,*.py *.pyi py.typed)))

EXECUTABLES += $(PYTHON_LIBRARY)
DATA += $(PYTHON_DATA)

python: $(addprefix $(BUILD)/,$(PYTHON_LIBRARY) $(PYTHON_DATA)) ## build only the Python package

$(BUILD)/$(PYTHON_LIBRARY): python/exports.map $(call objects,python/*.c) $(MARKER_OBJECTS)
	$(call step,LINK)
	$Q$(LINK) -shared -Wl,-z,nodelete,--as-needed,--version-script,$< $(filter %.o,$^) \
		$(SYSTEM_LIBS) -o $@

$(addprefix $(BUILD)/,$(PYTHON_DATA)): $(BUILD)/$(PYTHON_PACKAGE)/%: python/perfrt/%
	$(call step,COPY)
	$Qcp $< $@

uninstall: uninstall-python
uninstall-python:
	$Qrm -rf "$${TARGET:?}/$(PYTHON_PACKAGE)"

clean: clean-python
clean-python:
	$Qrm -rf $(BUILD)/$(PYTHON_PACKAGE)

.PHONY: python uninstall-python clean-python
