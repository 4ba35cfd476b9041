GENERATED += $(BUILD)/generated/pprof.pb-c.h
REP_OBJECTS += $(BUILD)/generated/pprof.pb-c.o

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: report/export/%.proto
	@mkdir -p $(@D)
	protoc --proto_path=$(<D) --c_out=$(@D) $<

# The generated code is not held to our warnings.
$(BUILD)/generated/pprof.pb-c.o: $(BUILD)/generated/pprof.pb-c.c
	$(COMPILE) -w -c $< -o $@
