# Builds perfrt; `make help` lists the targets. Sources are found by wildcard, and
# docs/development.md says which name in which folder becomes what.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

comma := ,

# Objects of different targets or sanitizers must not meet in one folder.
VARIANT := $(notdir $(CROSS_COMPILE:-=)) $(subst $(comma), ,$(SANITIZE))
BUILD ?= $(subst $() ,-,$(strip build $(VARIANT)))
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
FFLAGS ?= -O2 -g

ifeq ($(origin CC),default)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif
ifeq ($(origin CXX),default)
CXX := $(CROSS_COMPILE)g++
endif
ifeq ($(origin FC),default)
FC := $(CROSS_COMPILE)gfortran
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
OBJCOPY ?= $(CROSS_COMPILE)objcopy
PKG_CONFIG ?= pkg-config

OBJ := $(BUILD)/obj
VERSION := $(shell sed -n 's/.*PERFRT_VERSION "\(.*\)"/\1/p' base/version.h)
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
HAVE_CXX := $(shell command -v $(firstword $(CXX) false))
HAVE_FC := $(if $(FC),$(shell command -v $(firstword $(FC))))

ifdef SYSROOT
MULTIARCH := $(shell $(CC) -print-multiarch 2>/dev/null)
# Debian's cross compilers search their own copy of libc before the sysroot's libraries.
TARGET_FLAGS += --sysroot=$(SYSROOT)
LINK_FLAGS += -L$(SYSROOT)/usr/lib/$(MULTIARCH) -Wl,-rpath-link,$(SYSROOT)/usr/lib/$(MULTIARCH)
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(MULTIARCH)/pkgconfig:$(SYSROOT)/usr/lib/pkgconfig \
	$(PKG_CONFIG)
endif
ifdef SANITIZE
TARGET_FLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer \
	-DPERFRT_CHECKS_INVARIANTS
endif

# Called in recipes only, so that a package is needed only by what uses it.
package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $1 2>/dev/null))
package_libs = $(or $(shell $(PKG_CONFIG) --libs $1 2>/dev/null),$(error pkg-config does not \
	find $1; run tools/packaging/install-packages build, or set PKG_CONFIG_PATH))

# $(call step,LABEL) starts a recipe: one short line, or with V=1 the commands.
Q := $(if $(filter 1,$(V)),,@)
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
step = @mkdir -p $(@D)$(if $(SILENT),,$(if $Q,; printf '  %-6s %s\n' $1 $@))

# ---- Sources

objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $1))

FOUNDATION := base/*/*.c $(addprefix backends/,counters/*.c events/*.c sockets/*.c) groups/*.c
CORE_OBJECTS := $(call objects,$(FOUNDATION) pinning/*.c)
STATIC_ONLY := $(OBJ)/markers/static_copy.o
MARKER_OBJECTS := $(filter-out $(STATIC_ONLY),$(call objects,$(FOUNDATION) markers/*.c))
include groups/groups.mk
RUNTIME_OBJECTS := $(filter-out $(OBJ)/markers/standalone.o,$(MARKER_OBJECTS)) \
	$(call objects,pinning/*.c wrappers/*.c wrappers/annotations/*.c wrappers/mpi/*.c preload/*.c)
COMMAND_OBJECTS := $(filter-out $(OBJ)/tools/perfrt/modules/%,\
	$(call objects,tools/perfrt/*.c tools/perfrt/*/*.c))
TOOL_LIB_OBJECTS := $(call objects,tools/lib/*.c)
TOOL_ARCHIVES := $(OBJ)/tools.a $(OBJ)/core.a
REPORT_OBJECTS := $(call objects,tools/report/*.c tools/report/*/*.c tools/report/*/*/*.c)
include tools/report/render/html/page/page.mk
REPORT_LIBS = $(call package_libs,jansson) $(call package_libs,libdw) \
	$(call package_libs,zlib) -l:libstdc++.so.6 -lm

# ROOM/modules/NAME.c or ROOM/modules/NAME/*.c becomes lib/perfrt/NAME.so. A fragment
# ROOM/modules/NAME.mk may set CFLAGS_NAME and LIBS_NAME, with package_cflags and package_libs.
in_modules = $(wildcard $(foreach file,$1,*/modules/$(file) tools/*/modules/$(file)))
MODULE_NAMES := $(sort $(basename $(notdir $(call in_modules,*.c))) \
	$(notdir $(patsubst %/,%,$(dir $(call in_modules,*/*.c)))))
module_objects = $(call objects,$(call in_modules,$1.c $1/*.c))
include $(call in_modules,*.mk)

# ---- Products, as paths under both $(BUILD) and $(PREFIX)

MARKERS_SONAME := libperfrt-markers.so.0
EXECUTABLES := bin/perfrt bin/perfrt-report lib/libperfrt.so lib/$(MARKERS_SONAME) \
	$(MODULE_NAMES:%=lib/perfrt/%.so)
LINKS := lib/libperfrt-markers.so
DATA := lib/libperfrt-markers.a include/perfrt.h lib/pkgconfig/perfrt.pc
include fortran/fortran.mk
include python/python.mk
include markers/likwid/likwid.mk
include tools/packaging/packaging.mk
include tools/monitor/monitor.mk
include tools/likwid/likwid.mk
include tools/lib/signal_witness/signal_witness.mk
include tools/observer/observer.mk
include docs/man/man.mk

all: $(addprefix $(BUILD)/,$(EXECUTABLES) $(LINKS) $(DATA)) ## build into $(BUILD)

# ---- Compiling

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I.
# These follow the user's flags and so win: fortify and the stack protector import symbols that
# some C libraries lack, and objcopy cannot hide the symbols of an LTO object.
REQUIRED_CFLAGS := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -fno-lto \
	-U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE -fno-stack-protector

$(OBJ)/%.o: %.c Makefile
	$(call step,CC)
	$Q$(CC) $(LANGUAGE) $(WARNINGS) $(TARGET_FLAGS) $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS) \
		$(REQUIRED_CFLAGS) $(TUNING) -MMD -MP -c $< -o $@

# The markers' fast paths. Vectors slow their few additions, and Intel's cores from Skylake to
# Cascade Lake decode a jump anew each time if it touches a 32-byte border.
ALIGNED_JUMPS := $(firstword $(foreach flag,-mbranches-within-32B-boundaries \
	-Wa$(comma)-mbranches-within-32B-boundaries,$(shell $(CC) -Werror $(flag) -x assembler -c /dev/null \
	-o /dev/null 2>/dev/null && echo $(flag))))
$(call objects,markers/markers.c markers/likwid/calls.c markers/likwid/running.c wrappers/calls.c \
	wrappers/mpi/calls.c wrappers/mpi/sites.c): \
	TUNING := -fno-tree-slp-vectorize -falign-functions=64 $(ALIGNED_JUMPS)
# What runs once, at start: its size is resident in every process.
$(call objects,groups/*.c pinning/*.c backends/events/*.c backends/sockets/*.c backends/counters/packing.c \
	base/prototypes/*.c base/launchers/*.c base/machine/*.c base/records/spool*.c markers/record*.c): \
	TUNING := $(if $(filter -O2 -O3,$(CFLAGS)),-Os)

$(REPORT_OBJECTS): PACKAGE_CFLAGS = $(call package_cflags,jansson libdw zlib)
$(foreach name,$(MODULE_NAMES),\
	$(eval $(call module_objects,$(name)): PACKAGE_CFLAGS = $$(CFLAGS_$(name))))

# ---- Linking

LINK = $(CC) $(TARGET_FLAGS) $(CFLAGS) $(LDFLAGS) $(LINK_FLAGS) -Wl,--gc-sections,-z,now,-z,relro
# nodelete: threads keep running the library's code after a dlclose.
LINK_SHARED = $(LINK) -shared -Wl,-soname,$(@F),-z,nodelete,-z,defs,-Bsymbolic-functions,--as-needed

# Link-time stand-ins for the libraries that glibc 2.34 merged into libc.
ifeq ($(findstring musl,$(MACHINE))$(SANITIZE),)
STUBS := $(if $(filter x86_64-% aarch64-% powerpc64le-% ppc64le-%,$(MACHINE)),\
	$(OBJ)/stubs/libpthread.so.0 $(OBJ)/stubs/libdl.so.2)
endif
SYSTEM_LIBS := $(or $(strip $(STUBS)),-pthread -ldl)

$(OBJ)/stubs/%: tools/packaging/make-stub tools/packaging/old-glibc-symbols.txt
	$(call step,STUB)
	$Q$< $@ $(MACHINE) $(CC) $(TARGET_FLAGS)

# Without those two: preload/libc_parts.c finds their functions as the program runs.
$(BUILD)/lib/libperfrt.so: preload/exports.map $(RUNTIME_OBJECTS)
	$(call step,LINK)
	$Q$(LINK_SHARED) -Wl,--version-script,$< $(RUNTIME_OBJECTS) -o $@

$(BUILD)/lib/$(MARKERS_SONAME): markers/exports.map $(MARKER_OBJECTS) $(STUBS)
	$(call step,LINK)
	$Q$(LINK_SHARED) -Wl,--version-script,$< $(MARKER_OBJECTS) $(SYSTEM_LIBS) -o $@

$(BUILD)/$(PYTHON_LIBRARY): $(STUBS)

$(BUILD)/lib/libperfrt-markers.so: $(BUILD)/lib/$(MARKERS_SONAME)
	$Qln -sf $(<F) $@

# One object whose internal names are local, so that they cannot clash with the application's.
# gold would put a section that it does not know beyond a program's large arrays, out of reach.
$(OBJ)/perfrt-markers.o: $(MARKER_OBJECTS) $(STATIC_ONLY)
	$(call step,LINK)
	$Q$(CC) -r -nostdlib $^ -o $@
	$Q$(OBJCOPY) --localize-hidden --localize-symbol=_Fork \
		--rename-section .sbss.seldom_touched=.bss.seldom_touched $@

$(BUILD)/lib/libperfrt-markers.a: $(OBJ)/perfrt-markers.o
# The tools and modules take from these archives only what they use.
$(OBJ)/core.a: $(CORE_OBJECTS)
$(OBJ)/tools.a: $(TOOL_LIB_OBJECTS)
$(OBJ)/report.a: $(filter-out %/main.o,$(REPORT_OBJECTS))

$(BUILD)/%.a:
	$(call step,AR)
	$Qrm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(foreach name,$(MODULE_NAMES),\
	$(eval $(BUILD)/lib/perfrt/$(name).so: $(call module_objects,$(name)) $(OBJ)/core.a $(STUBS)))

$(BUILD)/lib/perfrt/%.so:
	$(call step,LINK)
	$Q$(LINK_SHARED) $(filter-out $(STUBS),$^) $(LIBS_$*) $(SYSTEM_LIBS) -o $@

$(BUILD)/bin/perfrt: $(COMMAND_OBJECTS) $(TOOL_ARCHIVES)
	$(call step,LINK)
	$Q$(LINK) $^ -Wl,--as-needed -pthread -ldl -o $@

$(BUILD)/bin/perfrt-report: $(REPORT_OBJECTS) $(TOOL_ARCHIVES)
	$(call step,LINK)
	$Q$(LINK) $^ -Wl,--as-needed $(REPORT_LIBS) -pthread -ldl -o $@

$(BUILD)/include/%.h: markers/%.h
	$(call step,COPY)
	$Qcp $< $@

$(BUILD)/lib/pkgconfig/%.pc: tools/packaging/%.pc.in base/version.h
	$(call step,GEN)
	$Qsed 's/@VERSION@/$(VERSION)/' $< >$@

# ---- Installing

install: export TARGET = $(DESTDIR)$(PREFIX)
uninstall: export TARGET = $(DESTDIR)$(PREFIX)
# No shell expands the tilde of PREFIX=~/dir once it is quoted.
override PREFIX := $(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(PREFIX:~%=$(HOME)%),$(PREFIX))

install: all ## copy the build to $(DESTDIR)$(PREFIX)
	$Qfor file in $(EXECUTABLES); do install -D $(BUILD)/$$file "$$TARGET/$$file" || exit; done
	$Qfor file in $(DATA); do install -D -m 644 $(BUILD)/$$file "$$TARGET/$$file" || exit; done
	$Qfor file in $(LINKS); do cp -Pf $(BUILD)/$$file "$$TARGET/$$file" || exit; done
	@printf 'Installed perfrt $(VERSION) in %s\n' "$$TARGET"

uninstall: ## remove what install put there
	$Qfor file in $(sort $(EXECUTABLES) $(LINKS) $(DATA) $(FORTRAN_DATA)); do \
		rm -f "$$TARGET/$$file" || exit; done
	$Q[ ! -d "$$TARGET/lib/perfrt" ] || rmdir --ignore-fail-on-non-empty "$$TARGET/lib/perfrt"

clean: ## remove what was built
	$Qrm -rf $(addprefix $(BUILD)/,obj lint tests demo $(EXECUTABLES) $(LINKS) $(DATA) $(FORTRAN_DATA))
	$Q[ ! -d $(BUILD) ] || find $(BUILD) -type d -empty -delete

# ---- Developing

# A target that installs packages then starts make again, which sees the new compilers.
INSTALL_PACKAGES := tools/packaging/install-packages
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

include tests/tests.mk tests/lint.mk

help: ## show this text
	@echo 'Targets:'
	@sed -n 's/^\([a-z-]*\):.* ## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		awk -F'\t' '{ printf "  %-12s%s\n", $$1, $$2 }'
	@printf '%s\n' '' 'test, demo, bench and lint first install the packages that they lack.' '' \
		'Variables:' \
		'  BUILD=$(BUILD)  PREFIX=$(PREFIX)  DESTDIR=' \
		'  CC CFLAGS CPPFLAGS LDFLAGS FC FFLAGS   as usual; FC= skips Fortran' \
		'  CROSS_COMPILE=aarch64-linux-gnu- SYSROOT=dir' \
		'  SANITIZE=address,undefined or SANITIZE=thread' \
		'  TESTS="unit run install:moved"         which tests `make test` runs' \
		'  V=1                                    print the commands'

.PHONY: all install uninstall clean help

-include $(shell find $(OBJ) $(BUILD)/lint -name '*.d' 2>/dev/null)
