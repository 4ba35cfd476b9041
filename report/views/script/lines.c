#include "format/nanoseconds.h"
#include "report/views/raw/data_source.h"
#include "report/views/raw/names.h"
#include "report/views/raw/records.h"
#include "report/views/script/printer.h"

#include <inttypes.h>

#define ID_WIDTH 7
#define SECONDS_WIDTH 5
#define PERIOD_WIDTH 10
#define VALUE_WIDTH 16
#define FLAGS_WIDTH 24

#define MEMORY_FIELDS (FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT | FIELD_CGROUP)
#define BRANCH_FIELDS (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF)
#define TRAILING_FIELDS                                                                                                \
	(FIELD_IREGS | FIELD_UREGS | BRANCH_FIELDS | FIELD_BPF_OUTPUT | FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE |       \
	 FIELD_CODE_PAGE_SIZE)

/* What leads the line of a sample, or of any other record. */
struct origin {
	const char *comm;
	int32_t pid, tid, cpu;
	uint64_t time;
	const struct record *record;
};

static G_GNUC_NO_INLINE void print_misc(const struct record *record, GString *out)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "", "K", "U", "H", "G", "g", "", "" };
	bool is_switch = record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	size_t start = out->len;

	text_string(out, modes[record_mode(record)]);
	if (is_mmap && record->misc & PERF_RECORD_MISC_MMAP_DATA)
		text_char(out, 'M');
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		text_char(out, 'E');
	if (is_switch && record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		text_string(out, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	text_repeat(out, ' ', 6 - (ptrdiff_t)(out->len - start));
}

static G_GNUC_NO_INLINE void print_seconds(struct printer *printer, uint64_t seconds, GString *out)
{
	size_t start = out->len;

	text_unsigned(out, seconds, SECONDS_WIDTH);
	text_char(out, '.');
	text_remember(out, start, &printer->seconds, seconds);
}

static inline void print_time(struct printer *printer, uint64_t time, GString *out)
{
	uint64_t shown = time;

	if (printer->opts->since_start) {
		printer->first_time = printer->first_time ?: time;
		shown -= MIN(printer->first_time, time);
	} else if (printer->opts->since_previous) {
		shown -= MIN(printer->previous_time ?: time, time);
		printer->previous_time = time;
	}
	if (!text_recall(out, &printer->seconds, shown / NS_PER_SECOND))
		print_seconds(printer, shown / NS_PER_SECOND, out);
	text_six_digits(out, shown % NS_PER_SECOND / NS_PER_US);
	if (printer->opts->nanoseconds)
		text_unsigned_zeros(out, shown % NS_PER_US, 3);
	text_string(out, ": ");
}

static void print_cpu(int32_t cpu, bool latency, GString *out)
{
	if (latency) {
		text_signed(out, cpu, 3);
		text_char(out, ' ');
		return;
	}
	text_string(out, cpu < 0 ? "[-" : "[");
	text_unsigned_zeros(out, ABS((int64_t)cpu), cpu < 0 ? 2 : 3);
	text_string(out, "] ");
}

static G_GNUC_NO_INLINE void print_task(const struct printer *printer, const struct event_layout *layout,
					const struct origin *origin, GString *out)
{
	field_set fields = layout->fields;

	if (fields & FIELD_COMM) {
		if (printer->opts->latency)
			text_padded_bytes(out, origin->comm, strnlen(origin->comm, 8), 8);
		else
			text_padded(out, origin->comm, layout->shows_chain ? 0 : 16);
		text_char(out, ' ');
	}
	if (fields & FIELD_PID) {
		text_signed(out, origin->pid, ID_WIDTH);
		text_char(out, fields & FIELD_TID ? '/' : ' ');
	}
	if (fields & FIELD_TID) {
		text_signed(out, origin->tid, fields & FIELD_PID ? -ID_WIDTH : ID_WIDTH);
		text_char(out, ' ');
	}
	if (fields & FIELD_CPU)
		print_cpu(origin->cpu, printer->opts->latency, out);
}

static inline void print_remembered_task(struct printer *printer, const struct event_layout *layout,
					 const struct origin *origin, GString *out)
{
	uint64_t key = (uintptr_t)layout + (uint32_t)origin->tid + ((uint64_t)origin->cpu << 24);
	struct task_label *label = &printer->task_labels[pair_hash(key, 0) % TASK_LABELS];
	size_t start = out->len;

	if (G_LIKELY(label->layout == layout && label->comm == origin->comm && label->pid == origin->pid &&
		     label->tid == origin->tid && label->cpu == origin->cpu)) {
		text_short_copy(out, label->text, sizeof(label->text), label->size);
		return;
	}
	print_task(printer, layout, origin, out);
	if (out->len - start > sizeof(label->text))
		return;
	*label = (struct task_label){ layout, origin->comm, origin->pid, origin->tid, origin->cpu, out->len - start };
	memcpy(label->text, out->str + start, label->size);
}

static inline __attribute__((always_inline)) void
print_origin(struct printer *printer, const struct event_layout *layout, const struct origin *origin, GString *out)
{
	field_set fields = layout->fields;

	print_remembered_task(printer, layout, origin, out);
	if (fields & FIELD_MISC)
		print_misc(origin->record, out);
	if (fields & FIELD_TOD) {
		uint64_t wall_ns =
			origin->time ? printer->clock.wall_ns + (origin->time - printer->clock.sample_ns) : 0;

		wall_time_describe(out, wall_ns, printer->opts->nanoseconds ? 9 : 6);
		text_char(out, ' ');
	}
	if (fields & FIELD_TIME)
		print_time(printer, origin->time, out);
}

static void print_data_source(struct printer *printer, uint64_t source, GString *out)
{
	size_t start = out->len;

	text_hex(out, source, VALUE_WIDTH);
	text_char(out, ' ');
	data_source_describe(out, source);
	printer->data_source_width = MAX(printer->data_source_width, out->len - start);
	text_repeat(out, ' ', printer->data_source_width - (out->len - start));
}

static G_GNUC_NO_INLINE void print_memory_fields(struct printer *printer, const struct event_layout *layout,
						 const struct sample *sample, struct weft *weft)
{
	GString *out = weft->text;
	field_set fields = layout->fields;
	bool has_parts = event_has(sample->event, PERF_SAMPLE_WEIGHT_STRUCT);

	if (fields & FIELD_ADDR)
		text_hex(out, sample->addr, VALUE_WIDTH);
	if (layout->data) {
		struct located data = stream_locate(printer->stream, sample->addr);

		weft_add_place(weft, layout->data, &data, 0);
	}
	if (fields & FIELD_DATA_SRC)
		print_data_source(printer, sample->data_src, out);
	if (fields & FIELD_WEIGHT)
		text_unsigned(out, has_parts ? (uint32_t)sample->weight : sample->weight, VALUE_WIDTH);
	if (fields & FIELD_INS_LAT)
		text_unsigned(out, (uint16_t)(sample->weight >> 32), VALUE_WIDTH);
	if (fields & FIELD_RETIRE_LAT)
		text_unsigned(out, sample->weight >> 48, VALUE_WIDTH);
	if (fields & FIELD_CGROUP) {
		text_char(out, ' ');
		text_string(out, machine_cgroup(stream_machine(printer->stream), sample->cgroup) ?: "unknown");
	}
}

/* perf shows the return addresses that it finds in a stack dump less one, and those of a recorded chain as they are. */
static void print_chain(struct places *places, const struct stream_item *item, struct weft *weft)
{
	text_char(weft->text, '\n');
	for (uint32_t i = 0; i < item->depth; i++) {
		const struct chain_frame *frame = &item->frames[i];
		uint64_t lookup_addr = chain_lookup_addr(frame);
		uint64_t addr = item->unwound && frame->mode == MODE_USER ? lookup_addr : frame->runtime_addr;
		struct gap *gap = weft_add_place(weft, places, &item->stack[i], addr);

		gap->is_return = addr != lookup_addr;
		gap->continues_chain = i > 0;
	}
	if (item->cut) {
		struct gap *gap = weft_add_gap(weft, GAP_CUT);

		gap->places = places;
		gap->continues_chain = item->depth > 0;
	}
}

static void print_registers(const struct printer *printer, const struct registers *registers, GString *out)
{
	uint64_t value;

	if (!registers->values.count)
		return;
	text_string(out, " ABI:");
	text_unsigned(out, registers->abi, 0);
	text_char(out, ' ');
	for (unsigned bit = 0; bit < 64; bit++) {
		if (!registers_get(registers, bit, &value))
			continue;
		register_describe(out, printer->elf_machine, bit, 5);
		text_string(out, ":0x");
		text_hex(out, value, 0);
		text_char(out, ' ');
	}
}

static uint64_t offset_in_object(const struct located *located, uint64_t addr)
{
	if (located->object->kind == OBJECT_UNKNOWN)
		return addr;
	if (located->object->kind == OBJECT_KERNEL && addr >= located->object->load_address)
		return addr - located->object->load_address;
	return located->offset;
}

static void print_branch_end(struct printer *printer, const struct event_layout *layout, uint64_t addr,
			     struct weft *weft)
{
	bool as_address = layout->fields & FIELD_BRSTACK,
	     as_offset = !as_address && !(layout->fields & FIELD_BRSTACKSYM);
	struct located located =
		layout->branches || as_offset ? stream_locate(printer->stream, addr) : (struct located){ 0 };

	if (as_address || as_offset) {
		text_string(weft->text, "0x");
		text_hex(weft->text, as_offset ? offset_in_object(&located, addr) : addr, 0);
	}
	if (layout->branches)
		weft_add_place(weft, layout->branches, &located, 0);
	text_char(weft->text, '/');
}

static void print_branches(struct printer *printer, const struct event_layout *layout, const struct sample *sample,
			   struct weft *weft)
{
	GString *out = weft->text;

	for (size_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch branch = sample_branch(sample, i);

		if ((layout->fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) != FIELD_BRSTACKSYM)
			text_char(out, ' ');
		print_branch_end(printer, layout, branch.from, weft);
		print_branch_end(printer, layout, branch.to, weft);
		text_string(out, branch.mispredicted ? "M/" : branch.predicted ? "P/" : "-/");
		text_string(out, branch.in_transaction ? "X/" : "-/");
		text_string(out, branch.aborted ? "A/" : "-/");
		text_unsigned(out, branch.cycles, 0);
		text_char(out, '/');
		text_string(out, branch_type_name(&branch));
		text_char(out, '/');
		text_string(out, branch_speculation_name(&branch) ?: "-");
		text_char(out, ' ');
	}
}

static G_GNUC_NO_INLINE void print_trailing_fields(struct printer *printer, const struct event_layout *layout,
						   const struct sample *sample, struct weft *weft)
{
	GString *out = weft->text;
	field_set fields = layout->fields;

	if (fields & FIELD_IREGS)
		print_registers(printer, &sample->intr_regs, out);
	if (fields & FIELD_UREGS)
		print_registers(printer, &sample->user_regs, out);
	if (fields & BRANCH_FIELDS)
		print_branches(printer, layout, sample, weft);
	if (fields & FIELD_BPF_OUTPUT && !layout->payload_type)
		payload_print_hex(out, sample->raw);
	if (fields & FIELD_PHYS_ADDR)
		text_hex(out, sample->phys_addr, VALUE_WIDTH);
	if (fields & FIELD_DATA_PAGE_SIZE) {
		text_char(out, ' ');
		page_size_describe(out, sample->data_page_size);
	}
	if (fields & FIELD_CODE_PAGE_SIZE) {
		text_char(out, ' ');
		page_size_describe(out, sample->code_page_size);
	}
}

static void print_payload(struct printer *printer, const struct event_layout *layout, const struct sample *sample,
			  struct weft *weft)
{
	struct tracepoint *tracepoint =
		layout->fields & FIELD_TRACE ? tracepoints_find(printer->tracepoints, sample->event) : NULL;

	if (layout->payload_type) {
		payload_type_print(layout->payload_type, sample->raw, weft->text);
	} else if (tracepoint && tracepoint_names_functions(tracepoint)) {
		/* That takes the kernel's mappings as they are now. */
		tracepoint_print(tracepoint, sample->raw, weft->text);
	} else if (tracepoint) {
		struct gap *gap = weft_add_gap(weft, GAP_PAYLOAD);

		gap->tracepoint = tracepoint;
		gap->payload_size = sample->raw.size;
		text_bytes(weft->text, sample->raw.bytes, sample->raw.size);
	}
}

static void print_period_and_event(struct event_layout *layout, uint64_t period, GString *out)
{
	size_t start = out->len;

	if (layout->fields & FIELD_PERIOD) {
		text_unsigned(out, period, PERIOD_WIDTH);
		text_char(out, ' ');
	}
	if (layout->fields & FIELD_EVENT)
		text_bytes(out, layout->name->str, layout->name->len);
	/* A timer's period is always the same. A counter's never is, and would be copied in vain. */
	if (!layout->period.size)
		text_remember(out, start, &layout->period, period);
}

void printer_print_sample(struct printer *printer, const struct stream_item *item, struct weft *weft)
{
	GString *out = weft->text;
	const struct sample *sample = item->sample;
	struct event_layout *layout = printer_layout(printer, sample->event);
	struct origin origin = {
		item->thread->comm, sample->pid, sample->tid, sample->cpu, sample->time, item->record
	};
	field_set fields = layout->fields;

	if (!fields)
		return;
	print_origin(printer, layout, &origin, out);
	if (!text_recall(out, &layout->period, sample->period))
		print_period_and_event(layout, sample->period, out);
	if (fields & FIELD_FLAGS)
		text_repeat(out, ' ', FLAGS_WIDTH);
	if (sample->raw.size)
		print_payload(printer, layout, sample, weft);
	if (fields & MEMORY_FIELDS)
		print_memory_fields(printer, layout, sample, weft);
	if (layout->shows_chain || (layout->frames && item->depth))
		print_chain(layout->frames, item, weft);
	else if (layout->ip)
		weft_add_place(weft, layout->ip, &item->ip, sample->ip);
	if (fields & TRAILING_FIELDS)
		print_trailing_fields(printer, layout, sample, weft);
	text_char(out, '\n');
}

/* The task that a record is about, which for a synthesized one is not that of its stamp. */
static struct stamp subject_of(const struct record *record)
{
	struct stamp subject = record_stamp(record);
	struct cursor body = record_body(record);
	bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

	if (is_task || record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_MMAP ||
	    record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_NAMESPACES) {
		subject.pid = cursor_u32(&body);
		cursor_take(&body, is_task ? sizeof(uint32_t) : 0);
		subject.tid = cursor_u32(&body);
	}
	return subject;
}

void printer_print_record(struct printer *printer, const struct record *record, GString *out)
{
	struct lost_record lost;

	if (record->event) {
		struct stamp subject = subject_of(record);
		struct stamp stamp = record->event->attr.sample_id_all ? record_stamp(record) : subject;
		const struct thread *thread =
			machine_thread(stream_machine(printer->stream), subject.tid ? subject.pid : 0, subject.tid);
		struct origin origin = { thread->comm, stamp.pid, stamp.tid, stamp.cpu, stamp.time, record };

		print_origin(printer, printer_layout(printer, record->event), &origin, out);
	}
	if (record->type == PERF_RECORD_LOST && lost_decode(record, &lost))
		g_string_append_printf(out, "PERF_RECORD_LOST lost %" PRIu64 "\n", lost.count);
	else
		record_describe(out, record);
}
