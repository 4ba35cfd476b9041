#include "common/cli/escape.h"
#include "common/machine/machine.h"
#include "common/objects/path_text.h"
#include "common/trace/field.h"
#include "common/trace/payload.h"
#include "format/chain.h"
#include "format/features.h"
#include "report/views/raw/data_source.h"
#include "report/views/raw/names.h"
#include "report/views/raw/raw.h"
#include "report/views/raw/records.h"
#include "report/views/raw/stats.h"

#define HEX_COLUMNS 16

struct dump {
	const struct header *header;
	struct machine *machine;
	const char *source; /* the file's name, escaped */
	uint16_t elf_machine;
	struct sample sample;
	GString *out;
};

/* @label, then printf's "%#x". */
static void add_hex(GString *out, const char *label, uint64_t value)
{
	text_string(out, label);
	text_string(out, value ? "0x" : "");
	text_hex(out, value, 0);
}

static void add_padded_hex(GString *out, const char *label, uint64_t value)
{
	text_string(out, label);
	text_hex_zeros(out, value, 16);
}

static void add_number(GString *out, const char *label, int64_t value)
{
	text_string(out, label);
	text_signed(out, value, 0);
}

static void dump_bytes(const struct dump *dump, const struct record *record)
{
	struct span bytes = { record->bytes, record->size };
	GString *out = dump->out;

	add_hex(out, "\n", record->offset);
	text_char(out, '@');
	text_string(out, dump->source);
	add_hex(out, " [", record->size);
	add_number(out, "]: event: ", record->type);
	add_number(out, "\n.\n. ... raw event: size ", record->size);
	text_string(out, " bytes\n");
	for (size_t at = 0; at < bytes.size; at += HEX_COLUMNS) {
		text_string(out, ".  ");
		text_hex_zeros(out, at, 4);
		text_string(out, ": ");
		hex_row_print(out, payload_part(bytes, at, HEX_COLUMNS), HEX_COLUMNS);
		text_char(out, '\n');
	}
	text_char(out, '\n');
}

static void dump_position(const struct dump *dump, const struct record *record, uint32_t cpu)
{
	const struct event *event = record->event ?: dump->header->events->len ? header_event(dump->header, 0) : NULL;
	GString *out = dump->out;

	if (!event || (record->type != PERF_RECORD_SAMPLE && !event->attr.sample_id_all)) {
		text_string(out, "-1 -1 ");
	} else {
		if (event_has(event, PERF_SAMPLE_CPU)) {
			text_unsigned(out, cpu, 0);
			text_char(out, ' ');
		}
		if (event_has(event, PERF_SAMPLE_TIME)) {
			text_unsigned(out, record->time, 0);
			text_char(out, ' ');
		}
	}
	add_hex(out, "", record->offset);
	add_hex(out, " [", record->size);
	text_string(out, "]: ");
}

static const char *marker_name(uint64_t entry)
{
	static const char *const names[] = {
		[MODE_UNKNOWN] = "",
		[MODE_KERNEL] = " (PERF_CONTEXT_KERNEL)",
		[MODE_USER] = " (PERF_CONTEXT_USER)",
		[MODE_HYPERVISOR] = " (PERF_CONTEXT_HV)",
		[MODE_GUEST_KERNEL] = " (PERF_CONTEXT_GUEST_KERNEL)",
		[MODE_GUEST_USER] = " (PERF_CONTEXT_GUEST_USER)",
	};

	return entry == CONTEXT_USER_DEFERRED ? " (PERF_CONTEXT_USER_DEFERRED)" : names[chain_marker_mode(entry)];
}

static void start_entry(GString *out, size_t index)
{
	text_string(out, "\n..... ");
	text_unsigned(out, index, 2);
}

static void dump_chain(GString *out, struct words chain)
{
	add_number(out, "\n... FP chain: nr:", chain.count);
	for (size_t i = 0; i < chain.count; i++) {
		start_entry(out, i);
		add_padded_hex(out, ": ", words_at(chain, i));
		text_string(out, marker_name(words_at(chain, i)));
	}
}

static void dump_branches(GString *out, const struct sample *sample)
{
	add_number(out, "\n... branch stack: nr:", sample_branch_count(sample));
	for (size_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch branch = sample_branch(sample, i);

		start_entry(out, i);
		add_padded_hex(out, ": ", branch.from);
		add_padded_hex(out, " -> ", branch.to);
		add_number(out, " ", branch.cycles);
		text_string(out, " cycles ");
		text_char(out, branch.mispredicted ? 'M' : ' ');
		text_char(out, branch.predicted ? 'P' : ' ');
		text_char(out, branch.aborted ? 'A' : ' ');
		text_char(out, branch.in_transaction ? 'T' : ' ');
		text_string(out, " 0 ");
		text_string(out, branch_type_name(&branch));
		text_char(out, ' ');
		text_string(out, branch_speculation_name(&branch) ?: "");
	}
}

static void dump_registers(const struct dump *dump, const char *label, const struct registers *registers)
{
	uint64_t value;

	if (!registers->values.count)
		return;
	add_hex(dump->out, label, registers->mask);
	text_string(dump->out, registers->abi == PERF_SAMPLE_REGS_ABI_32 ? " ABI 32-bit" : " ABI 64-bit");
	for (unsigned bit = 0; bit < 64; bit++) {
		if (!registers_get(registers, bit, &value))
			continue;
		text_string(dump->out, "\n.... ");
		register_describe(dump->out, dump->elf_machine, bit, -5);
		add_padded_hex(dump->out, " 0x", value);
	}
}

static void dump_memory_fields(GString *out, const struct sample *sample)
{
	const struct event *event = sample->event;

	if (event_has(event, PERF_SAMPLE_WEIGHT))
		add_number(out, "\n... weight: ", sample->weight);
	if (event_has(event, PERF_SAMPLE_WEIGHT_STRUCT))
		g_string_append_printf(out, "\n... weight: %u,0x%x,0x%x", (uint32_t)sample->weight,
				       (uint16_t)(sample->weight >> 32), (uint16_t)(sample->weight >> 48));
	if (event_has(event, PERF_SAMPLE_DATA_SRC)) {
		text_string(out, "\n . data_src: 0x");
		text_hex(out, sample->data_src, 0);
	}
	if (event_has(event, PERF_SAMPLE_PHYS_ADDR)) {
		text_string(out, "\n .. phys_addr: 0x");
		text_hex(out, sample->phys_addr, 0);
	}
	if (event_has(event, PERF_SAMPLE_DATA_PAGE_SIZE)) {
		text_string(out, "\n .. data page size: ");
		page_size_describe(out, sample->data_page_size);
	}
	if (event_has(event, PERF_SAMPLE_CODE_PAGE_SIZE)) {
		text_string(out, "\n .. code page size: ");
		page_size_describe(out, sample->code_page_size);
	}
	if (event_has(event, PERF_SAMPLE_TRANSACTION)) {
		text_string(out, "\n... transaction: ");
		text_hex(out, sample->transaction, 0);
	}
}

static void dump_counters(GString *out, const struct sample *sample)
{
	uint64_t format = sample->event->attr.read_format;
	size_t time_at = 1; /* after the count of a group, or a single value */

	text_string(out, "\n... sample_read:");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED && time_at < sample->counters.count)
		add_padded_hex(out, "\n...... time enabled ", words_at(sample->counters, time_at++));
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING && time_at < sample->counters.count)
		add_padded_hex(out, "\n...... time running ", words_at(sample->counters, time_at));
	if (format & PERF_FORMAT_GROUP)
		add_number(out, "\n.... group nr ", sample_counter_count(sample));
	for (size_t i = 0; i < sample_counter_count(sample); i++) {
		struct counter counter = sample_counter(sample, i);

		add_padded_hex(out, "\n..... id ", counter.id);
		add_padded_hex(out, ", value ", counter.value);
		if (format & PERF_FORMAT_LOST)
			add_number(out, ", lost ", counter.lost);
	}
}

static void dump_owner(const struct dump *dump, const struct sample *sample)
{
	const struct thread *thread = machine_thread(dump->machine, sample->pid, sample->tid);
	const struct object *object = machine_locate(dump->machine, thread, sample_mode(sample), sample->ip).object;

	text_string(dump->out, "\n ... thread: ");
	text_string(dump->out, thread->comm);
	add_number(dump->out, ":", (int32_t)sample->tid);
	text_string(dump->out, "\n ...... dso: ");
	if (object->kind == OBJECT_UNKNOWN)
		text_string(dump->out, "<not found>");
	else
		object_path_describe(dump->out, object);
	text_char(dump->out, '\n');
}

static void dump_sample(const struct dump *dump, const struct record *record, const struct sample *sample)
{
	GString *out = dump->out;

	text_string(out, "PERF_RECORD_SAMPLE(IP, 0x");
	text_hex(out, sample->misc, 0);
	add_number(out, "): ", (int32_t)sample->pid);
	add_number(out, "/", (int32_t)sample->tid);
	add_hex(out, ": ", sample->ip);
	add_number(out, " period: ", sample->period);
	add_hex(out, " addr: ", sample->addr);
	if (event_has(sample->event, PERF_SAMPLE_CALLCHAIN))
		dump_chain(out, sample->chain);
	if (event_has(sample->event, PERF_SAMPLE_BRANCH_STACK))
		dump_branches(out, sample);
	dump_registers(dump, "\n... user regs: mask ", &sample->user_regs);
	dump_registers(dump, "\n... intr regs: mask ", &sample->intr_regs);
	if (event_has(sample->event, PERF_SAMPLE_STACK_USER)) {
		add_number(out, "\n... ustack: size ", sample->stack.size);
		text_string(out, ", offset 0x");
		text_hex(out, sample->stack_room ? sample->stack.bytes - record->bytes - sizeof(uint64_t) : 0, 0);
	}
	dump_memory_fields(out, sample);
	if (event_has(sample->event, PERF_SAMPLE_READ))
		dump_counters(out, sample);
	dump_owner(dump, sample);
}

/* False if the record is damaged. */
static bool dump_record(struct dump *dump, const struct record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	if (is_sample ? !sample_decode(record, &dump->sample) : !machine_apply(dump->machine, record))
		return false;
	dump_bytes(dump, record);
	dump_position(dump, record, is_sample ? dump->sample.cpu : record->event ? record_stamp(record).cpu : 0);
	if (is_sample)
		dump_sample(dump, record, &dump->sample);
	else
		record_describe(dump->out, record);
	return true;
}

static bool dump_recording(struct inputs *inputs, struct reader *reader, struct output *output, GError **error)
{
	const struct header *header = reader_header(reader);
	OWNED(machine) machine = machine_create(inputs->objects, header);
	g_autofree char *source = escape_name(reader_status(reader)->is_pipe ? "pipe" : reader_status(reader)->name);
	struct dump dump = { header, machine, source, header_elf_machine(header), .out = output->text };
	struct stats stats = { 0 };

	/* The reader has consumed the records that make up a pipe's header. */
	if (reader_status(reader)->is_pipe)
		raw_print_header(reader, true, output);
	for (const struct record *record; !output->closed && (record = reader_next(reader));) {
		if (dump_record(&dump, record))
			stats_add(&stats, record);
		else
			reader_reject(reader, record);
		output_drain(output);
	}

	bool ok = stats_print(&stats, reader, output, error);

	stats_deinit(&stats);
	return ok;
}

bool raw_print_dump(struct inputs *inputs, struct output *output, GError **error)
{
	for (size_t i = 0; i < inputs->list->len; i++) {
		OWNED(reader) reader = inputs_open(inputs, i, NULL, error);

		if (!reader || !dump_recording(inputs, reader, output, error))
			return false;
	}
	return true;
}
