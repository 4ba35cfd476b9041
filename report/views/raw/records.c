#include "report/views/raw/records.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "format/sample.h"
#include "report/views/raw/names.h"

#include <inttypes.h>
#include <sys/mman.h>

#define COMM_SIZE 16

enum update_kind {
	UPDATE_UNIT,
	UPDATE_SCALE,
	UPDATE_NAME,
	UPDATE_CPUS
};

enum cpu_map_kind {
	CPU_MAP_LIST,
	CPU_MAP_MASK,
	CPU_MAP_RANGE
};

static void append_name(GString *out, const char *name)
{
	escape_append(out, name, strlen(name));
}

static void describe_mmap(GString *out, const struct record *record)
{
	struct mmap_record mmap;

	if (!mmap_decode(record, &mmap))
		return;
	g_string_append_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int32_t)mmap.pid,
			       (int32_t)mmap.tid, mmap.start, mmap.size, mmap.file_offset);
	if (record->type == PERF_RECORD_MMAP) {
		g_string_append_printf(out, "]: %c ", record->misc & PERF_RECORD_MISC_MMAP_DATA ? 'r' : 'x');
	} else {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			g_string_append_printf(out, " <%s>", build_id_text(&mmap.build_id).text);
		else
			g_string_append_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.inode.major,
					       mmap.inode.minor, mmap.inode.number, mmap.inode.generation);
		g_string_append_printf(out, "]: %c%c%c%c ", mmap.prot & PROT_READ ? 'r' : '-',
				       mmap.prot & PROT_WRITE ? 'w' : '-', mmap.prot & PROT_EXEC ? 'x' : '-',
				       mmap.flags & MAP_SHARED ? 's' : 'p');
	}
	append_name(out, mmap.path);
}

static void describe_comm(GString *out, const struct record *record)
{
	struct comm_record comm;

	if (!comm_decode(record, &comm))
		return;
	text_string(out, comm.exec ? " exec: " : ": ");
	append_name(out, comm.name);
	g_string_append_printf(out, ":%d/%d", (int32_t)comm.pid, (int32_t)comm.tid);
}

static void describe_task(GString *out, const struct record *record)
{
	struct task_record task;

	if (task_decode(record, &task))
		g_string_append_printf(out, "(%d:%d):(%d:%d)", (int32_t)task.pid, (int32_t)task.tid,
				       (int32_t)task.parent_pid, (int32_t)task.parent_tid);
}

static void describe_read(GString *out, const struct record *record)
{
	struct sample read;

	if (!read_decode(record, &read) || !sample_counter_count(&read))
		return;
	g_string_append_printf(out, ": %d %d ", (int32_t)read.pid, (int32_t)read.tid);
	append_name(out, read.event->name);
	g_string_append_printf(out, " %" PRIu64, sample_counter(&read, 0).value);
}

static void describe_lost(GString *out, const struct record *record)
{
	struct lost_record lost;

	if (!lost_decode(record, &lost))
		return;
	if (record->type == PERF_RECORD_LOST)
		g_string_append_printf(out, ": id:%" PRIu64 ": lost:%" PRIu64, lost.id, lost.count);
	else
		g_string_append_printf(out, ": id:%" PRIu64 ": lost samples :%" PRIu64, record_stamp(record).id,
				       lost.count);
}

static void describe_switch(GString *out, const struct record *record)
{
	struct switch_record change;

	if (!switch_decode(record, &change))
		return;
	text_char(out, ' ');
	text_padded(out, !change.out ? "IN" : change.preempted ? "OUT preempt" : "OUT", -11);
	if (record->type == PERF_RECORD_SWITCH)
		return;
	text_string(out, change.out ? "  next pid/tid: " : "  prev pid/tid: ");
	text_signed(out, (int32_t)change.other_pid, 5);
	text_char(out, '/');
	text_signed(out, (int32_t)change.other_tid, -5);
}

static void describe_namespaces(GString *out, const struct record *record)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct cursor body = record_body(record);
	int32_t pid = cursor_u32(&body), tid = cursor_u32(&body);
	size_t count = cursor_bound(&body, cursor_u64(&body), sizeof(uint64_t[2]));

	g_string_append_printf(out, " %d/%d - nr_namespaces: %zu\n\t\t[", pid, tid, count);
	for (size_t i = 0; i < count; i++) {
		uint64_t device = cursor_u64(&body), inode = cursor_u64(&body);

		g_string_append_printf(out, "%s%zu/%s: %" PRIu64 "/%#" PRIx64,
				       !i      ? ""
				       : i % 4 ? ", "
					       : ", \n\t\t ",
				       i, i < G_N_ELEMENTS(names) ? names[i] : "UNKNOWN", device, inode);
	}
	text_char(out, ']');
}

static void describe_ksymbol(GString *out, const struct record *record)
{
	struct ksymbol_record ksymbol;

	if (!ksymbol_decode(record, &ksymbol))
		return;
	g_string_append_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", ksymbol.start, ksymbol.size,
			       ksymbol.kind, ksymbol.flags);
	append_name(out, ksymbol.name);
}

static void describe_bpf_event(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	unsigned kind = cursor_u16(&body), flags = cursor_u16(&body);

	g_string_append_printf(out, " type %u, flags %u, id %u", kind, flags, cursor_u32(&body));
}

static void describe_cgroup(GString *out, const struct record *record)
{
	struct cgroup_record cgroup;

	if (!cgroup_decode(record, &cgroup))
		return;
	g_string_append_printf(out, " cgroup: %" PRIu64 " ", cgroup.id);
	append_name(out, cgroup.path);
}

static void describe_text_poke(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t addr = cursor_u64(&body);
	unsigned old_size = cursor_u16(&body), new_size = cursor_u16(&body);

	g_string_append_printf(out, " addr %#" PRIx64 " old len %u new len %u", addr, old_size, new_size);
}

static void describe_aux(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t offset = cursor_u64(&body), size = cursor_u64(&body), flags = cursor_u64(&body);

	g_string_append_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [%s%s%s%s]", offset,
			       size, flags, flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
			       flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "", flags & PERF_AUX_FLAG_PARTIAL ? "P" : "",
			       flags & PERF_AUX_FLAG_COLLISION ? "C" : "");
}

static void describe_itrace_start(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	uint32_t pid = cursor_u32(&body);

	g_string_append_printf(out, " pid: %u tid: %u", pid, cursor_u32(&body));
}

static void describe_id_index(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	size_t count = cursor_bound(&body, cursor_u64(&body), sizeof(uint64_t[4]));

	g_string_append_printf(out, " nr: %zu", count);
	for (; count; count--) {
		uint64_t id = cursor_u64(&body), index = cursor_u64(&body);
		int64_t cpu = cursor_u64(&body), tid = cursor_u64(&body);

		g_string_append_printf(out, "\n ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64 "  tid: %" PRId64,
				       id, index, cpu, tid);
	}
}

static void describe_thread_map(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	size_t count = cursor_bound(&body, cursor_u64(&body), sizeof(uint64_t) + COMM_SIZE);

	g_string_append_printf(out, " nr: %zu thread%s: ", count, count == 1 ? "" : "s");
	for (size_t i = 0; i < count; i++) {
		g_string_append_printf(out, "%s%d", i ? ", " : "", (int32_t)cursor_u64(&body));
		cursor_take(&body, COMM_SIZE);
	}
}

static void describe_cpus(GString *out, struct cursor *body)
{
	uint64_t bitmap[(UINT16_MAX + 1) / 64] = { 0 };
	unsigned kind = cursor_u16(body), count = cursor_u16(body);

	if (kind == CPU_MAP_RANGE) {
		unsigned first = cursor_u16(body);

		for (unsigned cpu = first, last = cursor_u16(body); cpu <= last; cpu++)
			bitmap[cpu / 64] |= UINT64_C(1) << cpu % 64;
	} else if (kind == CPU_MAP_MASK) {
		bool is_wide = cursor_u16(body) == sizeof(uint64_t);

		cursor_take(body, is_wide ? sizeof(uint32_t) : 0);
		for (unsigned i = 0; i < MIN(count, G_N_ELEMENTS(bitmap)); i++)
			bitmap[is_wide ? i : i / 2] |=
				is_wide ? cursor_u64(body) : (uint64_t)cursor_u32(body) << i % 2 * 32;
	} else {
		for (count = cursor_bound(body, count, sizeof(uint16_t)); count; count--) {
			unsigned cpu = cursor_u16(body);

			if (cpu == UINT16_MAX)
				text_string(out, "-1");
			else
				bitmap[cpu / 64] |= UINT64_C(1) << cpu % 64;
		}
	}
	bitmap_describe(out, words_of(bitmap, G_N_ELEMENTS(bitmap)));
}

static void describe_cpu_map(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);

	text_string(out, ": ");
	describe_cpus(out, &body);
}

static void describe_event_update(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t kind = cursor_u64(&body);

	g_string_append_printf(out, "\n... id:    %" PRIu64 "\n... ", cursor_u64(&body));
	if (kind == UPDATE_UNIT || kind == UPDATE_NAME) {
		text_string(out, kind == UPDATE_UNIT ? "unit:  " : "name:  ");
		append_name(out, cursor_string(&body));
	} else if (kind == UPDATE_SCALE) {
		union {
			uint64_t bits;
			double value;
		} scale = { cursor_u64(&body) };

		g_string_append_printf(out, "scale: %f", scale.value);
	} else if (kind == UPDATE_CPUS) {
		describe_cpus(out, &body);
	} else {
		text_string(out, "unknown type");
	}
}

static void describe_time_conversion(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);

	g_string_append_printf(out, "\n... Time Shift      %" PRIu64, cursor_u64(&body));
	g_string_append_printf(out, "\n... Time Multiplier %" PRIu64, cursor_u64(&body));
	g_string_append_printf(out, "\n... Time Zero       %" PRIu64, cursor_u64(&body));
	if (!cursor_left(&body))
		return;
	g_string_append_printf(out, "\n... Time Cycles     %" PRIu64, cursor_u64(&body));
	g_string_append_printf(out, "\n... Time Mask       %#" PRIx64, cursor_u64(&body));
	g_string_append_printf(out, "\n... Cap Time Zero   %u", cursor_u8(&body));
	g_string_append_printf(out, "\n... Cap Time Short  %u", cursor_u8(&body));
}

static void describe_auxtrace(GString *out, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t size = cursor_u64(&body), offset = cursor_u64(&body), reference = cursor_u64(&body);
	int32_t index = cursor_u32(&body), tid = cursor_u32(&body), cpu = cursor_u32(&body);

	g_string_append_printf(out, " size: %#" PRIx64 "  offset: %#" PRIx64 "  ref: %#" PRIx64, size, offset,
			       reference);
	g_string_append_printf(out, "  idx: %d  tid: %d  cpu: %d", index, tid, cpu);
}

static void describe_nothing(GString *out, const struct record *record)
{
	if (record->type != RECORD_FINISHED_ROUND && record->type != RECORD_HEADER_TRACING_DATA)
		text_string(out, ": unhandled!");
}

void record_describe(GString *out, const struct record *record)
{
	static void (*const describers[RECORD_TYPE_COUNT])(GString *, const struct record *) = {
		[PERF_RECORD_MMAP] = describe_mmap,
		[PERF_RECORD_LOST] = describe_lost,
		[PERF_RECORD_COMM] = describe_comm,
		[PERF_RECORD_EXIT] = describe_task,
		[PERF_RECORD_FORK] = describe_task,
		[PERF_RECORD_READ] = describe_read,
		[PERF_RECORD_MMAP2] = describe_mmap,
		[PERF_RECORD_AUX] = describe_aux,
		[PERF_RECORD_ITRACE_START] = describe_itrace_start,
		[PERF_RECORD_LOST_SAMPLES] = describe_lost,
		[PERF_RECORD_SWITCH] = describe_switch,
		[PERF_RECORD_SWITCH_CPU_WIDE] = describe_switch,
		[PERF_RECORD_NAMESPACES] = describe_namespaces,
		[PERF_RECORD_KSYMBOL] = describe_ksymbol,
		[PERF_RECORD_BPF_EVENT] = describe_bpf_event,
		[PERF_RECORD_CGROUP] = describe_cgroup,
		[PERF_RECORD_TEXT_POKE] = describe_text_poke,
		[RECORD_ID_INDEX] = describe_id_index,
		[RECORD_AUXTRACE] = describe_auxtrace,
		[RECORD_THREAD_MAP] = describe_thread_map,
		[RECORD_CPU_MAP] = describe_cpu_map,
		[RECORD_EVENT_UPDATE] = describe_event_update,
		[RECORD_TIME_CONV] = describe_time_conversion,
	};

	text_string(out, "PERF_RECORD_");
	text_string(out, record_type_label(record->type));
	if (record->type < RECORD_TYPE_COUNT && describers[record->type])
		describers[record->type](out, record);
	else
		describe_nothing(out, record);
	text_char(out, '\n');
}
