#include "format/features.h"

#include "format/put.h"

#include <elf.h>
#include <fnmatch.h>
#include <sys/utsname.h>

#define STRING_ALIGNMENT 64
#define BUILD_ID_HAS_SIZE (1 << 15)
#define BUILD_ID_ENTRY_HEAD 36
#define UNNAMED_GROUP "{anon_group}"

const char *feature_read_string(struct cursor *payload)
{
	struct cursor text = cursor_split(payload, cursor_u32(payload));

	return cursor_string(&text);
}

void feature_put_string(GByteArray *payload, const char *text)
{
	put_u32(payload, round_up(strlen(text) + 1, STRING_ALIGNMENT));
	put_string(payload, text, STRING_ALIGNMENT);
}

GStrv feature_read_strings(struct cursor *payload)
{
	size_t count = cursor_bound(payload, cursor_u32(payload), sizeof(uint32_t));
	GStrv texts = g_new0(char *, count + 1);

	for (size_t i = 0; i < count; i++)
		texts[i] = g_strdup(feature_read_string(payload));
	return texts;
}

void feature_put_strings(GByteArray *payload, const char *const *texts)
{
	put_u32(payload, g_strv_length((GStrv)texts));
	for (; *texts; texts++)
		feature_put_string(payload, *texts);
}

const char *header_string(const struct header *header, enum feature feature)
{
	struct cursor payload = header_feature(header, feature);
	const char *text = feature_read_string(&payload);

	return payload.overrun ? NULL : text;
}

bool header_clock_reference(const struct header *header, struct clock_reference *reference)
{
	struct cursor payload = header_feature(header, FEATURE_CLOCK_DATA);

	cursor_u32(&payload); /* the version */
	reference->clock_id = cursor_u32(&payload);
	reference->wall_ns = cursor_u64(&payload);
	reference->sample_ns = cursor_u64(&payload);
	return !payload.overrun;
}

void header_set_string(struct header *header, enum feature feature, const char *text)
{
	GByteArray *payload = g_byte_array_new();

	feature_put_string(payload, text);
	header_set_feature(header, feature, g_byte_array_free_to_bytes(payload));
}

bool feature_read_build_id(struct cursor *payload, struct build_id_entry *entry)
{
	cursor_u32(payload); /* a record type, which means nothing here */
	uint16_t misc = cursor_u16(payload);
	struct cursor body = cursor_split(payload, (uint64_t)cursor_u16(payload) - RECORD_HEADER_SIZE);

	entry->mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	entry->pid = cursor_u32(&body);

	struct span id = cursor_span(&body, BUILD_ID_MAX_SIZE);
	uint8_t size = cursor_u8(&body);

	entry->id = build_id_from(id.bytes, misc & BUILD_ID_HAS_SIZE ? MIN(size, id.size) : id.size);
	cursor_take(&body, 3);
	entry->path = cursor_string(&body);
	return !body.overrun;
}

void feature_put_build_id(GByteArray *payload, const struct build_id_entry *entry)
{
	put_u32(payload, 0);
	put_u16(payload, entry->mode | BUILD_ID_HAS_SIZE);
	put_u16(payload, BUILD_ID_ENTRY_HEAD + round_up(strlen(entry->path) + 1, STRING_ALIGNMENT));
	put_u32(payload, entry->pid);
	put_bytes(payload, entry->id.bytes, BUILD_ID_MAX_SIZE);
	put_u8(payload, entry->id.size);
	put_zeros(payload, 3);
	put_string(payload, entry->path, STRING_ALIGNMENT);
}

uint16_t header_elf_machine(const struct header *header)
{
	static const struct {
		const char *pattern;
		uint16_t machine;
	} names[] = {
		{ "x86*", EM_X86_64 },	{ "i?86", EM_386 },	{ "aarch64*", EM_AARCH64 }, { "arm64", EM_AARCH64 },
		{ "arm*", EM_ARM },	{ "ppc64*", EM_PPC64 }, { "ppc*", EM_PPC },	    { "s390*", EM_S390 },
		{ "riscv*", EM_RISCV }, { "mips*", EM_MIPS },
	};
	struct cursor stated = header_feature(header, FEATURE_E_MACHINE);
	uint32_t machine = cursor_u32(&stated);
	const char *arch = header_string(header, FEATURE_ARCH);
	struct utsname host;

	if (machine != EM_NONE)
		return machine;
	if ((!arch || !*arch) && uname(&host) == 0)
		arch = host.machine;
	for (size_t i = 0; arch && i < G_N_ELEMENTS(names); i++)
		if (fnmatch(names[i].pattern, arch, 0) == 0)
			return names[i].machine;
	return EM_NONE;
}

static void apply_event_desc(struct header *header)
{
	struct cursor payload = header_feature(header, FEATURE_EVENT_DESC);
	uint32_t count = cursor_u32(&payload), attr_size = cursor_u32(&payload);

	for (size_t i = 0; i < MIN(count, header->events->len); i++) {
		cursor_take(&payload, attr_size);

		uint32_t id_count = cursor_u32(&payload);
		const char *name = feature_read_string(&payload);
		struct words ids = cursor_words(&payload, id_count);
		/* A pipe may describe its events in another order than it sent them. */
		struct event *event = ids.count ? id_map_get(&header->event_by_id, words_at(ids, 0)) : NULL;

		if (payload.overrun || !*name)
			continue;
		event = event ?: header_event(header, i);
		g_free(event->name);
		event->name = g_strdup(name);
	}
}

static void apply_group_desc(struct header *header)
{
	struct cursor payload = header_feature(header, FEATURE_GROUP_DESC);
	size_t grouped = 0;

	for (uint32_t left = cursor_u32(&payload); left; left--) {
		const char *name = feature_read_string(&payload);
		size_t leader = cursor_u32(&payload), members = cursor_u32(&payload);

		if (payload.overrun || !members || leader < grouped || leader + members > header->events->len)
			return;
		grouped = leader + members;
		for (size_t i = leader; i < grouped; i++)
			header_event(header, i)->leader = leader;
		g_free(header_event(header, leader)->group_name);
		header_event(header, leader)->group_name = strcmp(name, UNNAMED_GROUP) != 0 ? g_strdup(name) : NULL;
	}
}

/* simpleperf names its events in a list of "NAME,TYPE,CONFIG" lines, among pairs of key and value. */
static void apply_simpleperf_names(struct header *header)
{
	struct cursor payload = header_feature(header, FEATURE_SIMPLEPERF_META_INFO);

	while (cursor_left(&payload) && strcmp(cursor_string(&payload), "event_type_info") != 0)
		cursor_string(&payload);

	g_auto(GStrv) lines = g_strsplit(cursor_string(&payload), "\n", -1);

	for (size_t i = 0; lines[i] && i < header->events->len; i++) {
		struct event *event = header_event(header, i);
		g_autofree char *numbers = g_strdup_printf(",%u,%llu", event->attr.type, event->attr.config);

		if (g_str_has_suffix(lines[i], numbers)) {
			g_free(event->name);
			event->name = g_strndup(lines[i], strlen(lines[i]) - strlen(numbers));
		}
	}
}

void header_apply_event_features(struct header *header)
{
	apply_simpleperf_names(header);
	apply_event_desc(header);
	apply_group_desc(header);
}

uint32_t header_attr_size(const struct header *header)
{
	uint32_t size = PERF_ATTR_SIZE_VER0;

	for (size_t i = 0; i < header->events->len; i++)
		size = MAX(size, event_attr_size(header_event(header, i)));
	return size;
}

void feature_put_attr(GByteArray *out, const struct event *event, uint32_t size)
{
	struct event sized = *event;

	sized.attr.size = size;
	put_bytes(out, sized.attr_bytes, size);
}

GBytes *feature_make_event_desc(const struct header *header)
{
	GByteArray *payload = g_byte_array_new();
	uint32_t attr_size = header_attr_size(header);

	put_u32(payload, header->events->len);
	put_u32(payload, attr_size);
	for (size_t i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		feature_put_attr(payload, event, attr_size);
		put_u32(payload, event->ids->len);
		feature_put_string(payload, event->name);
		put_bytes(payload, event->ids->data, event->ids->len * sizeof(uint64_t));
	}
	return g_byte_array_free_to_bytes(payload);
}

GBytes *feature_make_group_desc(const struct header *header)
{
	g_autoptr(GByteArray) payload = g_byte_array_new();
	uint32_t groups = 0;

	put_u32(payload, groups);
	for (size_t leader = 0, end; leader < header->events->len; leader = end) {
		for (end = leader + 1; end < header->events->len && header_event(header, end)->leader == leader;)
			end++;
		if (end - leader == 1)
			continue;
		feature_put_string(payload, header_event(header, leader)->group_name ?: UNNAMED_GROUP);
		put_u32(payload, leader);
		put_u32(payload, end - leader);
		groups++;
	}
	memcpy(payload->data, &groups, sizeof(groups));
	return groups ? g_byte_array_free_to_bytes(g_steal_pointer(&payload)) : NULL;
}
