#include "format/event.h"

#include <inttypes.h>

#define ATTR_FLAGS_AT 40
#define HYBRID_CONFIG_MASK UINT32_MAX /* the upper half of a generic event's config names a hybrid CPU's PMU */

static uint8_t mirror_bits(uint8_t byte)
{
	uint8_t mirrored = 0;

	for (unsigned bit = 0; bit < 8; bit++)
		mirrored |= (byte >> bit & 1) << (7 - bit);
	return mirrored;
}

static void swap_attr(uint8_t bytes[static ATTR_MAX_SIZE])
{
	static const uint8_t field_sizes[] = { 4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8, 8, 4, 4, 8, 4, 2, 2, 4, 4, 8, 8, 8 };
	uint8_t *field = bytes;

	for (size_t i = 0; i < G_N_ELEMENTS(field_sizes); field += field_sizes[i++]) {
		uint8_t original[sizeof(uint64_t)];

		memcpy(original, field, field_sizes[i]);
		/* Bit fields start at the other end of each byte, and the bytes keep their order. */
		for (size_t at = 0; at < field_sizes[i]; at++)
			field[at] = field == bytes + ATTR_FLAGS_AT ? mirror_bits(original[at])
								   : original[field_sizes[i] - 1 - at];
	}
}

void event_read_attr(struct event *event, struct cursor *cursor, uint32_t size)
{
	struct cursor attr = cursor_split(cursor, size);

	memset(event->attr_bytes, 0, ATTR_MAX_SIZE);
	cursor_copy(&attr, event->attr_bytes, MIN(cursor_left(&attr), ATTR_MAX_SIZE));
	if (cursor->swapped)
		swap_attr(event->attr_bytes);
}

uint32_t event_attr_size(const struct event *event)
{
	uint32_t size = ATTR_MAX_SIZE;

	while (size > PERF_ATTR_SIZE_VER0 && !words_at((struct words){ event->attr_bytes }, size / 8 - 1))
		size -= 8;
	/* Every multiple of 8 from the first size on was published, but this one. */
	return size == PERF_ATTR_SIZE_VER3 - 8 ? PERF_ATTR_SIZE_VER3 : size;
}

/* Where @field lies behind those of @before that are sampled. Each takes 8 bytes. */
static uint8_t field_at(uint64_t sample_type, uint64_t field, uint64_t before)
{
	return sample_type & field ? 8 * __builtin_popcountll(sample_type & before) : LAYOUT_ABSENT;
}

struct record_layout record_layout_of(const struct perf_event_attr *attr)
{
	const uint64_t who_and_when = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	const uint64_t trailer_fields = who_and_when | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	uint64_t sample = attr->sample_type, trailer = attr->sample_id_all ? sample : 0;
	struct record_layout layout = {
		.sample_time_at =
			field_at(sample, PERF_SAMPLE_TIME, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID),
		.sample_id_at = field_at(sample, PERF_SAMPLE_ID, PERF_SAMPLE_IP | who_and_when | PERF_SAMPLE_ADDR),
		.leading_words = __builtin_popcountll(sample & LEADING_FIELDS),
		.trailer_size = 8 * __builtin_popcountll(trailer & (trailer_fields | PERF_SAMPLE_IDENTIFIER)),
		.trailer_time_at = field_at(trailer, PERF_SAMPLE_TIME, PERF_SAMPLE_TID),
		.trailer_id_at = field_at(trailer, PERF_SAMPLE_ID, who_and_when),
	};

	if (sample & PERF_SAMPLE_IDENTIFIER) {
		layout.sample_id_at = 0;
		layout.trailer_id_at = field_at(trailer, PERF_SAMPLE_IDENTIFIER, trailer_fields);
	}
	return layout;
}

const char *event_generic_name(uint32_t type, uint64_t config)
{
	static const char *const hardware[] = {
		"cycles",	 "instructions", "cache-references",	    "cache-misses",	      "branches",
		"branch-misses", "bus-cycles",	 "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};

	if (type == PERF_TYPE_HARDWARE && config < G_N_ELEMENTS(hardware))
		return hardware[config];
	if (type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS(software))
		return software[config];
	return NULL;
}

char *event_cache_name(uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node" };
	static const char *const operations[][2] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (cache >= G_N_ELEMENTS(caches) || operation >= G_N_ELEMENTS(operations) || result > 1)
		return NULL;
	return g_strdup_printf("%s-%s", caches[cache], operations[operation][result]);
}

static char *name_without_modifiers(const struct perf_event_attr *attr)
{
	uint64_t config = attr->config;
	char *name = attr->type == PERF_TYPE_HW_CACHE
			     ? event_cache_name(config & HYBRID_CONFIG_MASK)
			     : g_strdup(event_generic_name(attr->type, config & HYBRID_CONFIG_MASK));

	if (name)
		return name;
	if (attr->type == PERF_TYPE_RAW)
		return g_strdup_printf("raw 0x%" PRIx64, config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return g_strdup_printf("mem:0x%" PRIx64, (uint64_t)attr->bp_addr);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return g_strdup_printf("tracepoint %" PRIu64, config);
	return g_strdup_printf("type %" PRIu32 " config 0x%" PRIx64, attr->type, config);
}

char *event_default_name(const struct perf_event_attr *attr)
{
	g_autofree char *name = name_without_modifiers(attr);
	g_autoptr(GString) modifiers = g_string_new(NULL);

	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)
		g_string_printf(modifiers, "%s%s%s", attr->exclude_kernel ? "" : "k", attr->exclude_user ? "" : "u",
				attr->exclude_hv ? "" : "h");
	g_string_append_len(modifiers, "ppp", attr->precise_ip);
	if (attr->exclude_host && !attr->exclude_guest)
		g_string_append_c(modifiers, 'G');
	return g_strconcat(name, modifiers->len ? ":" : "", modifiers->str, NULL);
}
