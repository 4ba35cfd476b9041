#include "record/events/generic.h"

const char *generic_event_alias(const char *name)
{
	static const char *const pairs[][2] = {
		{ "cycles", "cpu-cycles" },
		{ "branches", "branch-instructions" },
		{ "stalled-cycles-frontend", "idle-cycles-frontend" },
		{ "stalled-cycles-backend", "idle-cycles-backend" },
		{ "page-faults", "faults" },
		{ "context-switches", "cs" },
		{ "cpu-migrations", "migrations" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		for (size_t side = 0; side < 2; side++)
			if (g_ascii_strcasecmp(name, pairs[i][side]) == 0)
				return pairs[i][!side];
	return NULL;
}

static bool find_numbered(const char *name, uint32_t type, struct perf_event_attr *attr)
{
	const char *alias = generic_event_alias(name) ?: name, *known;

	for (uint64_t config = 0; (known = event_generic_name(type, config)); config++) {
		if (g_ascii_strcasecmp(known, name) == 0 || g_str_equal(known, alias)) {
			attr->type = type;
			attr->config = config;
			return true;
		}
	}
	return false;
}

/* The spellings that perf accepts for each part of a cache event, in the order of the kernel's numbers. */
static const char *const caches[] = {
	"L1-dcache l1-d l1d L1-data",
	"L1-icache l1-i l1i L1-instruction",
	"LLC L2",
	"dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB",
	"branch bpu btb bpc",
	"node",
	NULL,
};
static const char *const operations[] = {
	"load loads read",
	"store stores write",
	"prefetch prefetches speculative-read speculative-load",
	NULL,
};
static const char *const results[] = { "refs Reference ops access", "misses miss", NULL };

/* Step over one of the spellings and its dash, and return its number; or -1. */
static int take_part(const char **at, const char *const *numbered)
{
	for (int number = 0; numbered[number]; number++) {
		g_auto(GStrv) spellings = g_strsplit(numbered[number], " ", -1);

		for (char **spelling = spellings; *spelling; spelling++) {
			size_t length = strlen(*spelling);

			if (g_ascii_strncasecmp(*at, *spelling, length) == 0 && strchr("-", (*at)[length])) {
				*at += length + ((*at)[length] && (*at)[length + 1]);
				return number;
			}
		}
	}
	return -1;
}

bool cache_event_exists(uint64_t config)
{
	uint8_t cache = config, operation = config >> 8;

	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool find_cache(const char *name, struct perf_event_attr *attr)
{
	int cache = take_part(&name, caches);

	if (cache < 0)
		return false;

	int operation = take_part(&name, operations);
	int result = take_part(&name, results);

	if (operation < 0)
		operation = take_part(&name, operations);

	uint64_t config = cache | MAX(operation, 0) << 8 | MAX(result, 0) << 16;

	if (*name || !cache_event_exists(config))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = config;
	return true;
}

static bool find_raw(const char *name, struct perf_event_attr *attr)
{
	guint64 config;

	if (*name != 'r' || !g_ascii_string_to_unsigned(name + (g_str_has_prefix(name, "r0x") ? 3 : 1), 16, 0,
							G_MAXUINT64, &config, NULL))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = config;
	return true;
}

bool generic_event_find(const char *name, struct perf_event_attr *attr)
{
	return find_numbered(name, PERF_TYPE_HARDWARE, attr) || find_numbered(name, PERF_TYPE_SOFTWARE, attr) ||
	       find_cache(name, attr) || find_raw(name, attr);
}

const char *tool_event_name(enum tool_event tool)
{
	static const char *const names[TOOL_EVENT_COUNT] = { NULL, "duration_time", "user_time", "system_time" };

	return names[tool];
}

enum tool_event tool_event_find(const char *name)
{
	for (enum tool_event tool = TOOL_NONE + 1; tool < TOOL_EVENT_COUNT; tool++)
		if (g_str_equal(name, tool_event_name(tool)))
			return tool;
	return TOOL_NONE;
}
