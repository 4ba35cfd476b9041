# Built by scripts/fuzz, with clang.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(addprefix $(BUILD)/lib,record.a report.a common.a)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(REC_LIBS) $(REP_LIBS)

-include $(FUZZERS:=.d)
