# Builds $(BUILD)/rec and $(BUILD)/rep. A folder with generated files has its own rules.mk.
#
#   make WERROR=1       warnings are errors
#   make SANITIZE=1     AddressSanitizer and UBSan

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

COMMON_PACKAGES := glib-2.0 libdw libelf libzstd liblzma zlib libtraceevent libbpf jansson
REC_PACKAGES := $(COMMON_PACKAGES) libtracefs
REP_PACKAGES := $(COMMON_PACKAGES) libunwind-generic libarchive capstone ncursesw libprotobuf-c
package_libs = $(shell $(PKG_CONFIG) --libs $(1))
REC_LIBS = $(call package_libs,$(REC_PACKAGES)) -lpfm -liberty -lm
REP_LIBS = $(call package_libs,$(REP_PACKAGES)) -liberty -lm

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wimplicit-fallthrough -Wno-missing-field-initializers
# The libraries' headers count as system headers, so that our warnings apply to our code alone.
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(REC_PACKAGES) $(REP_PACKAGES))))
SOURCE_FLAGS = -std=gnu17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' -I. -isystem $(BUILD)/generated \
	$(PACKAGE_CFLAGS) $(WARNINGS) $(CPPFLAGS)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all -fno-omit-frame-pointer \
	-DCHECKS_LEAKS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(if $(WERROR),-Werror) $(SANITIZERS) -pthread $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZERS) -pthread $(CFLAGS) -Wl,--as-needed $(LDFLAGS)

objects_in = $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find $(1) -name '*.c' ! -name '*.bpf.c')))
COMMON_OBJECTS := $(call objects_in,format common)
REC_OBJECTS := $(call objects_in,record)
REP_OBJECTS := $(call objects_in,report)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
# Headers that a rules.mk generates into $(BUILD)/generated.
GENERATED :=

include $(sort $(shell find . -name rules.mk ! -path "./build*"))

.PHONY: all unit-tests generated source-flags clean
all: $(BUILD)/rec $(BUILD)/rep
unit-tests: $(UNIT_TESTS)
generated: $(GENERATED)

$(BUILD)/rec: $(REC_OBJECTS) $(BUILD)/libcommon.a
	$(LINK) -o $@ $^ $(REC_LIBS)

$(BUILD)/rep: $(REP_OBJECTS) $(BUILD)/libcommon.a
	$(LINK) -o $@ $^ $(REP_LIBS)

$(UNIT_TESTS): %: %.o $(addprefix $(BUILD)/lib,support.a record.a report.a common.a)
	$(LINK) -o $@ $^ $(REC_LIBS) $(REP_LIBS) $(call package_libs,cmocka)

$(BUILD)/libcommon.a: $(COMMON_OBJECTS)
$(BUILD)/librecord.a: $(filter-out %/main.o,$(REC_OBJECTS))
$(BUILD)/libreport.a: $(filter-out %/main.o,$(REP_OBJECTS))
$(BUILD)/libsupport.a: $(UNIT_SUPPORT)
$(BUILD)/%.a:
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcsTP $@ $^

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

source-flags:
	$(info $(SOURCE_FLAGS))

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(COMMON_OBJECTS) $(REC_OBJECTS) $(REP_OBJECTS) $(UNIT_SUPPORT) $(UNIT_TESTS:=.o))
