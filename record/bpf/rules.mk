# Each X.bpf.c is compiled by clang, and becomes the array X_bpf in the header X.bpf.h, beside it by include path.

BPF_CC ?= clang
BPF_SOURCES := $(sort $(shell find record -name '*.bpf.c'))
BPF_HEADERS := $(BPF_SOURCES:%.c=$(BUILD)/generated/%.h)
BPF_ARCH = $(patsubst x86_64,x86,$(patsubst aarch64,arm64,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))))
# clang has no system folders for its BPF target, so it borrows those of the compiler of the rest.
BPF_INCLUDES = $(addprefix -idirafter ,$(shell $(CC) -xc -E -v /dev/null 2>&1 | grep '^ /[^ ]*$$'))
BPF_FLAGS = -target bpf -std=gnu17 -O2 -g -fdebug-prefix-map=$(CURDIR)=. -Wall -Wextra -D__TARGET_ARCH_$(BPF_ARCH) \
	-I. $(PACKAGE_CFLAGS) $(BPF_INCLUDES)
GENERATED += $(BPF_HEADERS)

$(BPF_HEADERS:.h=.o): $(BUILD)/generated/%.o: %.c
	@mkdir -p $(@D)
	$(BPF_CC) $(BPF_FLAGS) $(if $(WERROR),-Werror) -MMD -MP -c $< -o $@

$(BPF_HEADERS): %.bpf.h: %.bpf.o
	{ echo '_Alignas(8) static const unsigned char $(*F)_bpf[] = {'; od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g'; echo '};'; } >$@

# The compiler's dependencies leave out generated headers, which count as system ones.
$(foreach header,$(BPF_HEADERS),$(eval \
	$(filter $(subst /generated/,/,$(dir $(header)))%,$(REC_OBJECTS)): $(header)))

.PHONY: bpf-flags
bpf-flags:
	$(info $(BPF_FLAGS))

-include $(BPF_HEADERS:.h=.d)
