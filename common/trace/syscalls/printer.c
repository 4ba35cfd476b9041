#include "common/trace/syscalls/printer.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "common/trace/syscalls/summary.h"
#include "format/features.h"
#include "format/put.h"

#include <inttypes.h>

#define CALL_WIDTH 69
#define FIRST_RESTART_ERRNO 512

#define AT(member) offsetof(struct trace_opts, member)

const struct cli_option trace_options[] = {
	{ "event", 'e', cli_list, AT(calls), "CALL,...", "only these calls; globs work, and a leading ! excludes" },
	{ "expr", 0, cli_list, AT(calls), "CALL,...", "the same" },
	{ "failure", 0, cli_flag, AT(only_failures), NULL, "only calls that failed" },
	{ "duration", 0, cli_double, AT(least_duration_ms), "MS", "only calls that took at least this long" },
	{ "max-events", 0, cli_u64, AT(max_calls), "N", "stop after this many calls" },
	{ "summary", 's', cli_flag, AT(only_summary), NULL, "print only a table of each thread's calls" },
	{ "with-summary", 'S', cli_flag, AT(with_summary), NULL, "print the calls, and then that table" },
	{ "time", 'T', cli_flag, AT(absolute_times), NULL, "print times on the monotonic clock, not since the start" },
	{ "output", 'o', cli_string, AT(output_path), "FILE", "where to write" },
	{ 0 },
};

void trace_opts_deinit(struct trace_opts *opts)
{
	g_clear_pointer(&opts->calls, g_ptr_array_unref);
}

struct trace_printer {
	const struct trace_opts *opts;
	struct syscall_table *table;
	struct stacks *stacks;
	struct summary *summary; /* or NULL */
	uint32_t event_index;
	uint16_t machine;
	uint64_t least_duration_ns;
	uint64_t calls_left;
	struct sample sample;
};

GBytes *trace_feature_make(const struct event *event)
{
	GByteArray *payload = g_byte_array_new();

	put_u32(payload, CALLS_VERSION);
	put_u32(payload, event->index);
	return g_byte_array_free_to_bytes(payload);
}

struct trace_printer *trace_printer_create(const struct trace_opts *opts, const struct header *header,
					   struct syscall_table *table, struct stacks *stacks, GError **error)
{
	struct cursor feature = header_feature(header, FEATURE_SYSCALLS);
	uint32_t version = cursor_u32(&feature), event_index = cursor_u32(&feature);

	if (feature.overrun) {
		fail(error, "it holds no trace of system calls; make one with rec trace --record");
		return NULL;
	}
	if (version != CALLS_VERSION) {
		fail(error, "its trace is of version %u, which needs a newer rep", version);
		return NULL;
	}

	struct trace_printer *printer = g_new(struct trace_printer, 1);

	*printer = (struct trace_printer){
		.opts = opts,
		.table = table,
		.stacks = stacks,
		.summary = opts->only_summary || opts->with_summary ? summary_create() : NULL,
		.event_index = event_index,
		.machine = header_elf_machine(header),
		.least_duration_ns = trace_least_duration_ns(opts),
		.calls_left = opts->max_calls ?: UINT64_MAX,
	};
	return printer;
}

void trace_printer_destroy(struct trace_printer *printer)
{
	if (!printer)
		return;
	summary_destroy(printer->summary);
	g_free(printer);
}

static bool call_decode(struct span raw, bool swapped, struct call *call, struct span memory[static CALL_ARGUMENTS])
{
	struct cursor cursor = cursor_over(raw.bytes, raw.size, swapped);

	call->start_ns = cursor_u64(&cursor);
	call->duration_ns = cursor_u64(&cursor);
	call->result = (int64_t)cursor_u64(&cursor);
	for (unsigned i = 0; i < CALL_ARGUMENTS; i++)
		call->arguments[i] = cursor_u64(&cursor);
	call->number = cursor_u32(&cursor);
	call->tid = cursor_u32(&cursor);
	cursor_copy(&cursor, call->comm, sizeof(*call) - offsetof(struct call, comm));
	for (unsigned left = call->capture_count; left; left--) {
		unsigned index = cursor_u8(&cursor);

		cursor_u8(&cursor);
		memory[index % CALL_ARGUMENTS] = cursor_span(&cursor, cursor_u16(&cursor));
	}
	return !cursor.overrun && call->abi < ABI_COUNT;
}

static void print_times(const struct trace_printer *printer, const struct call *call, GString *out)
{
	uint64_t start_ns = printer->opts->absolute_times ? printer->sample.time - call->duration_ns : call->start_ns;

	if (call->flags & CALL_NO_ENTRY)
		text_padded(out, "?", 10);
	else
		text_fixed(out, (start_ns + 500) / 1000, 3, 10);
	if (call->flags) {
		text_string(out, " (         ): ");
		return;
	}
	text_string(out, " (");
	text_fixed(out, (call->duration_ns + 500) / 1000, 3, 6);
	text_string(out, " ms): ");
}

static void print_arguments(const struct trace_printer *printer, const struct syscall *syscall, const struct call *call,
			    const struct span *memory, bool swapped, GString *out)
{
	size_t start = out->len;

	for (unsigned i = 0; i < syscall->parameter_count; i++) {
		const struct parameter *parameter = &syscall->parameters[i];
		struct argument argument = { call, i, call->arguments[i], memory[i], swapped, printer->machine };

		if (!argument_is_shown(parameter->kind, &argument))
			continue;
		if (out->len > start)
			text_string(out, ", ");
		text_string(out, parameter->label);
		argument_print(out, parameter->kind, &argument);
	}
}

static void print_errno(int number, GString *out)
{
	/* The kernel's own, for a call that a signal interrupted. A program never sees them. */
	static const char *const restarts[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", NULL,
						"ERESTART_RESTARTBLOCK" };
	size_t restart = number - FIRST_RESTART_ERRNO;
	const char *restart_name = restart < G_N_ELEMENTS(restarts) ? restarts[restart] : NULL;
	const char *name = restart_name ?: strerrorname_np(number);

	if (!name) {
		text_signed(out, -number, 0);
		return;
	}
	text_string(out, "-1 ");
	text_string(out, name);
	text_string(out, " (");
	text_string(out, restart_name ? "Interrupted by a signal" : strerrordesc_np(number));
	text_char(out, ')');
}

static void print_result(const struct syscall *syscall, const struct call *call, GString *out)
{
	if (call->flags & CALL_UNFINISHED) {
		text_string(out, " ...");
		return;
	}
	text_string(out, " = ");
	if (call->flags & CALL_NO_RETURN) {
		text_char(out, '?');
	} else if (call_failed(call)) {
		print_errno((int)-call->result, out);
	} else if (syscall->returns_address) {
		text_string(out, "0x");
		text_hex(out, call->abi == ABI_COMPAT ? (uint32_t)call->result : (uint64_t)call->result, 0);
	} else {
		text_signed(out, call->result, 0);
	}
}

static bool is_wanted(const struct trace_printer *printer, const struct syscall *syscall, const struct call *call)
{
	return syscall->is_selected && call->duration_ns >= printer->least_duration_ns &&
	       (!printer->opts->only_failures || call_failed(call));
}

static void add_call(struct trace_printer *printer, bool swapped, GString *out)
{
	struct span memory[CALL_ARGUMENTS] = { 0 };
	struct call call;

	if (!call_decode(printer->sample.raw, swapped, &call, memory))
		return;

	const struct syscall *syscall = syscall_table_get(printer->table, call.abi, call.number);
	uint32_t tid = call.flags & CALL_UNFINISHED ? call.tid : printer->sample.tid;

	if (!is_wanted(printer, syscall, &call))
		return;
	printer->calls_left--;
	if (printer->summary)
		summary_add(printer->summary, tid, &call);
	if (printer->opts->only_summary)
		return;
	print_times(printer, &call, out);
	escape_append(out, call.comm, strnlen(call.comm, sizeof(call.comm)));
	text_char(out, '/');
	text_unsigned(out, tid, 0);
	text_char(out, ' ');

	size_t start = out->len;

	text_string(out, syscall->name);
	text_char(out, '(');
	print_arguments(printer, syscall, &call, memory, swapped, out);
	text_char(out, ')');
	text_repeat(out, ' ', CALL_WIDTH - (ptrdiff_t)(out->len - start));
	print_result(syscall, &call, out);
	text_char(out, '\n');
	if (printer->stacks && !(call.flags & CALL_UNFINISHED))
		stacks_print(printer->stacks, &printer->sample, out);
}

bool trace_printer_add(struct trace_printer *printer, const struct record *record, GString *out)
{
	struct lost_record lost;

	if (!printer->calls_left)
		return false;
	if (record->type == PERF_RECORD_SAMPLE) {
		if (record->event->index == printer->event_index && sample_decode(record, &printer->sample))
			add_call(printer, record->swapped, out);
	} else if (record->type == PERF_RECORD_LOST && lost_decode(record, &lost)) {
		g_string_append_printf(out, "LOST %" PRIu64 " events!\n", lost.count);
	} else if (printer->stacks) {
		stacks_apply(printer->stacks, record);
	}
	return printer->calls_left;
}

void trace_printer_finish(struct trace_printer *printer, GString *out)
{
	if (printer->summary)
		summary_print(printer->summary, printer->table, out);
}
