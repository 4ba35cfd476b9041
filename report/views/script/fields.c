#include "report/views/script/fields.h"

#include "common/cli/suggest.h"
#include "format/features.h"

#define PLACE_FIELDS (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)
#define COMMON_FIELDS (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define MEMORY_FIELDS                                                                                                  \
	(FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT | FIELD_PHYS_ADDR |             \
	 FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE)

struct field_name {
	const char *name;
	field_set field;      /* 0 for one that only decoded hardware traces fill */
	uint64_t sample_bits; /* it needs one of these */
	const char *attribute;
};

static const struct field_name field_names[] = {
	{ "comm", FIELD_COMM },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID, "TID" },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID, "TID" },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "CPU" },
	{ "misc", FIELD_MISC },
	{ "tod", FIELD_TOD, PERF_SAMPLE_TIME, "TIME" },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, "TIME" },
	{ "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT },
	{ "flags", FIELD_FLAGS },
	{ "trace", FIELD_TRACE },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "ADDR" },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "DATA_SRC" },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "WEIGHT" },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ "retire_lat", FIELD_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ "cgroup", FIELD_CGROUP, PERF_SAMPLE_CGROUP, "CGROUP" },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP, "IP" },
	{ "sym", FIELD_SYM },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },
	{ "dsoff", FIELD_DSOFF },
	{ "srcline", FIELD_SRCLINE },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR, "IREGS" },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER, "UREGS" },
	{ "brstack", FIELD_BRSTACK },
	{ "brstacksym", FIELD_BRSTACKSYM },
	{ "brstackoff", FIELD_BRSTACKOFF },
	{ "bpf-output", FIELD_BPF_OUTPUT },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE" },
	{ "synth" },
	{ "ipc" },
	{ "callindent" },
	{ "machine_pid" },
	{ "vcpu" },
};

static const char *const unsupported_names[] = { "brcntr", "brstackdisasm", "brstackinsn", "brstackinsnlen", "disasm",
						 "insn",   "insnlen",	    "metric",	   "srccode",	     NULL };

static const char *const class_names[CLASS_COUNT] = {
	[CLASS_HARDWARE] = "hw", [CLASS_SOFTWARE] = "sw",      [CLASS_TRACEPOINT] = "trace",
	[CLASS_RAW] = "raw",	 [CLASS_BREAKPOINT] = "break", [CLASS_SYNTHESIZED] = "synth",
};

static bool find_field(const char *name, bool to_remove, field_set *field, GError **error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < G_N_ELEMENTS(field_names); i++) {
		*field = field_names[i].field;
		if (g_str_equal(field_names[i].name, name))
			return true;
		suggestion_offer(&suggestion, field_names[i].name);
	}
	*field = 0;
	if (g_strv_contains(unsupported_names, name))
		return to_remove || fail(error, "perf's field '%s' is not supported", name);

	g_autofree char *hint = suggestion_text(&suggestion);

	return fail(error, "there is no field '%s'%s", name, hint);
}

static bool change_class(struct field_choice *choice, enum event_class kind, const char *list, GError **error)
{
	g_auto(GStrv) words = g_strsplit(list, ",", 0);
	bool adjusts = *list == '+' || *list == '-';
	typeof(&choice->classes[0]) change = &choice->classes[kind];

	if (!adjusts)
		*change = (typeof(*change)){ .replaces_defaults = true };
	for (char **word = words; *word; word++) {
		char sign = **word == '+' || **word == '-' ? **word : '\0';
		field_set field;

		if (!**word)
			continue;
		if (!find_field(*word + !!sign, sign == '-', &field, error))
			return false;
		change->added = sign == '-' ? change->added & ~field : change->added | field;
		change->removed = sign == '-' ? change->removed | field : change->removed & ~field;
	}
	return true;
}

bool field_choice_parse(void *target, const char *value, GError **error)
{
	const char *colon = strchr(value, ':');
	g_autofree char *class_name = colon ? g_strndup(value, colon - value) : NULL;
	bool matched = false;

	if (!*value)
		return fail(error, "the list of fields is empty");
	for (enum event_class kind = 0; kind < CLASS_COUNT; kind++) {
		if (class_name && g_strcmp0(class_name, class_names[kind]) != 0)
			continue;
		if (!change_class(target, kind, colon ? colon + 1 : value, error))
			return false;
		matched = true;
	}
	return matched || fail(error, "'%s' is not a kind of event: hw, sw, trace, raw or break", class_name);
}

static enum event_class class_of(const struct event *event)
{
	switch (event->attr.type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return CLASS_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	case PERF_TYPE_RAW:
		return CLASS_RAW;
	case PERF_TYPE_BREAKPOINT:
		return CLASS_BREAKPOINT;
	default:
		return CLASS_OTHER;
	}
}

static field_set default_fields(enum event_class kind, bool has_call_graphs)
{
	if (kind == CLASS_TRACEPOINT)
		return COMMON_FIELDS | FIELD_TRACE | (has_call_graphs ? PLACE_FIELDS : 0);
	return COMMON_FIELDS | FIELD_PERIOD | PLACE_FIELDS | FIELD_BPF_OUTPUT | (kind == CLASS_RAW ? MEMORY_FIELDS : 0);
}

bool field_choice_may_print(const struct field_choice *choice, field_set field)
{
	for (enum event_class kind = 0; kind < CLASS_COUNT; kind++) {
		field_set defaults = choice->classes[kind].replaces_defaults ? 0 : default_fields(kind, true);

		if ((defaults | choice->classes[kind].added) & ~choice->classes[kind].removed & field)
			return true;
	}
	return false;
}

/* Drop from @fields what @event does not sample. Tools such as perf2bolt look for perf's very words in the error. */
static bool keep_sampled(const struct event *event, field_set required, field_set *fields, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(field_names); i++) {
		const struct field_name *field = &field_names[i];

		if (!field->sample_bits || event_has(event, field->sample_bits))
			continue;
		if (required & field->field)
			return fail(error,
				    "Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
				    event->name, field->attribute, field->name);
		*fields &= ~field->field;
	}
	return true;
}

bool field_choice_resolve(const struct field_choice *choice, const struct header *header, const struct event *event,
			  bool call_graphs, field_set *fields, GError **error)
{
	enum event_class kind = class_of(event);
	field_set added = choice->classes[kind].added;
	struct clock_reference clock;

	*fields = added;
	if (!choice->classes[kind].replaces_defaults)
		*fields |= default_fields(kind, call_graphs && event_has(event, PERF_SAMPLE_CALLCHAIN));
	if (*fields & FIELD_DSOFF)
		*fields |= FIELD_DSO;
	*fields &= ~choice->classes[kind].removed;
	if (*fields & FIELD_TOD && !header_clock_reference(header, &clock))
		return fail(error, "the recording has no reference clock for the field 'tod'; record with -k mono");
	return keep_sampled(event, event_is_dummy(event) ? 0 : added, fields, error);
}
