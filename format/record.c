#include "format/record.h"

#include "format/put.h"
#include "format/record_view.h"

#include <sys/mman.h>

#define RECORD_SIZE_AT 6

uint64_t record_extent(const uint8_t *bytes, size_t available, bool swapped)
{
	struct cursor head = cursor_over(bytes, available, swapped);
	uint32_t type = cursor_u32(&head);

	uint64_t misc = cursor_u16(&head), size = cursor_u16(&head);

	if (type >= RECORD_SIMPLEPERF_FIRST && type <= RECORD_SIMPLEPERF_LAST)
		return misc << 16 | size;
	if (size <= RECORD_HEADER_SIZE)
		return size;
	head = cursor_split(&head, MIN(cursor_left(&head), size - RECORD_HEADER_SIZE));
	/* simpleperf once used this type too, with the payload inside. */
	if (type == RECORD_HEADER_TRACING_DATA && size <= 2 * RECORD_HEADER_SIZE)
		return size + cursor_u32(&head);
	if (type == RECORD_AUXTRACE) {
		uint64_t payload = cursor_u64(&head);

		return size + MIN(payload, INT64_MAX);
	}
	return size;
}

bool record_view(const struct header *header, const void *bytes, size_t available, struct record *record)
{
	bool whole = record_view_inline(header, bytes, available, header->swapped, record);

	record->offset = 0;
	record->owner = NULL;
	if (record->type < RECORD_SIMPLEPERF_FIRST || record->type > RECORD_SIMPLEPERF_LAST)
		return whole;
	record->size = record_extent(bytes, available, header->swapped);
	return record->size >= RECORD_HEADER_SIZE && record->size <= available;
}

/* With the trailer, which some recorders leave out of the records that they make up. */
static struct cursor record_rest(const struct record *record)
{
	return cursor_over(record->bytes + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE, record->swapped);
}

struct cursor record_body(const struct record *record)
{
	struct cursor rest = record_rest(record);
	size_t trailer = record->event && record->type != PERF_RECORD_SAMPLE ? record->event->layout.trailer_size : 0;

	return cursor_split(&rest, cursor_left(&rest) - MIN(trailer, cursor_left(&rest)));
}

static uint64_t trailer_fields(const struct event *event)
{
	return event && event->attr.sample_id_all ? event->attr.sample_type : 0;
}

struct stamp record_stamp(const struct record *record)
{
	struct stamp stamp = { .event = record->event };
	struct cursor trailer = record_rest(record), body = record_body(record);
	uint64_t fields = trailer_fields(record->event);

	cursor_take(&trailer, cursor_left(&body));
	if (fields & PERF_SAMPLE_TID) {
		stamp.pid = cursor_u32(&trailer);
		stamp.tid = cursor_u32(&trailer);
	}
	if (fields & PERF_SAMPLE_TIME)
		stamp.time = cursor_u64(&trailer);
	if (fields & PERF_SAMPLE_ID)
		stamp.id = cursor_u64(&trailer);
	if (fields & PERF_SAMPLE_STREAM_ID)
		stamp.stream_id = cursor_u64(&trailer);
	if (fields & PERF_SAMPLE_CPU) {
		stamp.cpu = cursor_u32(&trailer);
		cursor_u32(&trailer);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		stamp.id = cursor_u64(&trailer);
	return stamp;
}

const char *record_type_name(uint32_t type)
{
	static const char *const kernel[] = {
		NULL,
		"MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		"SAMPLE",
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
	};
	static const char *const tool[] = {
		"ATTR",		 "EVENT_TYPE",	"TRACING_DATA",	  "BUILD_ID",	   "FINISHED_ROUND",   "ID_INDEX",
		"AUXTRACE_INFO", "AUXTRACE",	"AUXTRACE_ERROR", "THREAD_MAP",	   "CPU_MAP",	       "STAT_CONFIG",
		"STAT",		 "STAT_ROUND",	"EVENT_UPDATE",	  "TIME_CONV",	   "FEATURE",	       "COMPRESSED",
		"FINISHED_INIT", "COMPRESSED2", "BPF_METADATA",	  "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
	};

	G_STATIC_ASSERT(G_N_ELEMENTS(tool) == RECORD_TYPE_COUNT - RECORD_FIRST_TOOL_TYPE);
	if (type < G_N_ELEMENTS(kernel))
		return kernel[type];
	return type >= RECORD_FIRST_TOOL_TYPE && type < RECORD_TYPE_COUNT ? tool[type - RECORD_FIRST_TOOL_TYPE] : NULL;
}

size_t record_begin(GByteArray *out, uint32_t type, uint16_t misc)
{
	struct perf_event_header head = { .type = type, .misc = misc };

	put_bytes(out, &head, sizeof(head));
	return out->len - sizeof(head);
}

void record_set_size(GByteArray *out, size_t start, size_t size)
{
	uint16_t field = size;

	g_assert(size <= RECORD_MAX_SIZE);
	memcpy(out->data + start + RECORD_SIZE_AT, &field, sizeof(field));
}

static void put_trailer(GByteArray *out, const struct stamp *stamp)
{
	uint64_t fields = trailer_fields(stamp->event);

	if (fields & PERF_SAMPLE_TID) {
		put_u32(out, stamp->pid);
		put_u32(out, stamp->tid);
	}
	if (fields & PERF_SAMPLE_TIME)
		put_u64(out, stamp->time);
	if (fields & PERF_SAMPLE_ID)
		put_u64(out, stamp->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		put_u64(out, stamp->stream_id);
	if (fields & PERF_SAMPLE_CPU) {
		put_u32(out, stamp->cpu);
		put_u32(out, 0);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		put_u64(out, stamp->id);
}

void record_end(GByteArray *out, size_t start, const struct stamp *stamp)
{
	put_zeros(out, round_up(out->len - start, 8) - (out->len - start));
	if (stamp)
		put_trailer(out, stamp);
	record_set_size(out, start, out->len - start);
}

/* The kernel's paths and names end within PATH_MAX. One from a file may not, and must not overflow its new record. */
static void put_name(GByteArray *out, const char *name)
{
	put_bytes(out, name, strnlen(name, PATH_MAX));
	put_u8(out, 0);
}

bool mmap_decode(const struct record *record, struct mmap_record *mmap)
{
	struct cursor body = record_rest(record);

	*mmap = (struct mmap_record){ .mode = record_mode(record), .flags = MAP_PRIVATE };
	mmap->pid = cursor_u32(&body);
	mmap->tid = cursor_u32(&body);
	mmap->start = cursor_u64(&body);
	mmap->size = cursor_u64(&body);
	mmap->file_offset = cursor_u64(&body);
	if (record->type == PERF_RECORD_MMAP) {
		mmap->prot = PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
		mmap->path = cursor_string(&body);
		return !body.overrun;
	}
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(&body);

		cursor_take(&body, 3);

		struct span id = cursor_span(&body, BUILD_ID_MAX_SIZE);

		mmap->build_id = build_id_from(id.bytes, MIN(size, id.size));
	} else {
		mmap->inode.major = cursor_u32(&body);
		mmap->inode.minor = cursor_u32(&body);
		mmap->inode.number = cursor_u64(&body);
		mmap->inode.generation = cursor_u64(&body);
	}
	mmap->prot = cursor_u32(&body);
	mmap->flags = cursor_u32(&body);
	mmap->path = cursor_string(&body);
	return !body.overrun;
}

void mmap_encode(GByteArray *out, const struct mmap_record *mmap, const struct stamp *stamp)
{
	size_t start = record_begin(out, PERF_RECORD_MMAP2,
				    mmap->mode | (mmap->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
					    (mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	put_u32(out, mmap->pid);
	put_u32(out, mmap->tid);
	put_u64(out, mmap->start);
	put_u64(out, mmap->size);
	put_u64(out, mmap->file_offset);
	if (mmap->build_id.size) {
		put_u8(out, mmap->build_id.size);
		put_zeros(out, 3);
		put_bytes(out, mmap->build_id.bytes, BUILD_ID_MAX_SIZE);
	} else {
		put_u32(out, mmap->inode.major);
		put_u32(out, mmap->inode.minor);
		put_u64(out, mmap->inode.number);
		put_u64(out, mmap->inode.generation);
	}
	put_u32(out, mmap->prot);
	put_u32(out, mmap->flags);
	put_name(out, mmap->path);
	record_end(out, start, stamp);
}

bool comm_decode(const struct record *record, struct comm_record *comm)
{
	struct cursor body = record_rest(record);

	comm->pid = cursor_u32(&body);
	comm->tid = cursor_u32(&body);
	comm->name = cursor_string(&body);
	comm->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return !body.overrun;
}

void comm_encode(GByteArray *out, const struct comm_record *comm, const struct stamp *stamp)
{
	size_t start = record_begin(out, PERF_RECORD_COMM, comm->exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	put_u32(out, comm->pid);
	put_u32(out, comm->tid);
	put_name(out, comm->name);
	record_end(out, start, stamp);
}

bool task_decode(const struct record *record, struct task_record *task)
{
	struct cursor body = record_rest(record);

	task->pid = cursor_u32(&body);
	task->parent_pid = cursor_u32(&body);
	task->tid = cursor_u32(&body);
	task->parent_tid = cursor_u32(&body);
	task->time = cursor_u64(&body);
	task->synthesized = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	return !body.overrun;
}

void task_encode(GByteArray *out, uint32_t type, const struct task_record *task, const struct stamp *stamp)
{
	size_t start = record_begin(out, type, task->synthesized ? PERF_RECORD_MISC_FORK_EXEC : 0);

	put_u32(out, task->pid);
	put_u32(out, task->parent_pid);
	put_u32(out, task->tid);
	put_u32(out, task->parent_tid);
	put_u64(out, task->time);
	record_end(out, start, stamp);
}

bool lost_decode(const struct record *record, struct lost_record *lost)
{
	struct cursor body = record_rest(record);

	lost->id = record->type == PERF_RECORD_LOST ? cursor_u64(&body) : 0;
	lost->count = cursor_u64(&body);
	return !body.overrun;
}

void lost_encode(GByteArray *out, uint32_t type, const struct lost_record *lost, const struct stamp *stamp)
{
	size_t start = record_begin(out, type, 0);

	if (type == PERF_RECORD_LOST)
		put_u64(out, lost->id);
	put_u64(out, lost->count);
	record_end(out, start, stamp);
}

bool ksymbol_decode(const struct record *record, struct ksymbol_record *ksymbol)
{
	struct cursor body = record_rest(record);

	ksymbol->start = cursor_u64(&body);
	ksymbol->size = cursor_u32(&body);
	ksymbol->kind = cursor_u16(&body);
	ksymbol->flags = cursor_u16(&body);
	ksymbol->name = cursor_string(&body);
	return !body.overrun;
}

void ksymbol_encode(GByteArray *out, const struct ksymbol_record *ksymbol, const struct stamp *stamp)
{
	size_t start = record_begin(out, PERF_RECORD_KSYMBOL, 0);

	put_u64(out, ksymbol->start);
	put_u32(out, ksymbol->size);
	put_u16(out, ksymbol->kind);
	put_u16(out, ksymbol->flags);
	put_name(out, ksymbol->name);
	record_end(out, start, stamp);
}

bool cgroup_decode(const struct record *record, struct cgroup_record *cgroup)
{
	struct cursor body = record_rest(record);

	cgroup->id = cursor_u64(&body);
	cgroup->path = cursor_string(&body);
	return !body.overrun;
}

void cgroup_encode(GByteArray *out, const struct cgroup_record *cgroup, const struct stamp *stamp)
{
	size_t start = record_begin(out, PERF_RECORD_CGROUP, 0);

	put_u64(out, cgroup->id);
	put_name(out, cgroup->path);
	record_end(out, start, stamp);
}

bool switch_decode(const struct record *record, struct switch_record *change)
{
	struct cursor body = record_rest(record);
	bool cpu_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;

	change->out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	change->preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	change->other_pid = cpu_wide ? cursor_u32(&body) : NO_ID;
	change->other_tid = cpu_wide ? cursor_u32(&body) : NO_ID;
	return !body.overrun;
}

bool note_decode(const struct record *record, struct note_record *note)
{
	struct cursor body = record_rest(record);
	uint64_t kind = cursor_u64(&body);

	if (record->type != RECORD_EVENT_UPDATE || kind < NOTE_FIRST || kind > NOTE_LAST)
		return false;
	cursor_u64(&body);
	note->kind = kind;
	note->payload = cursor_split(&body, cursor_u64(&body));
	return !body.overrun;
}

size_t note_begin(GByteArray *out, const struct header *header, enum note_kind kind, size_t size)
{
	const GArray *ids = header_event(header, 0)->ids;
	size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

	put_u64(out, kind);
	put_u64(out, ids->len ? g_array_index(ids, uint64_t, 0) : 0); /* perf wants an id that it knows */
	put_u64(out, size);
	return start;
}

void note_encode(GByteArray *out, const struct header *header, enum note_kind kind, const void *payload, size_t size)
{
	size_t start = note_begin(out, header, kind, size);

	put_bytes(out, payload, size);
	record_end(out, start, NULL);
}
