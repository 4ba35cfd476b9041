#include "record/workers/processor.h"

#include "common/objects/identity.h"
#include "format/features.h"
#include "format/order.h"
#include "record/target/urgency.h"
#include "record/workers/rule_client.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHECKPOINT_INTERVAL_US (G_USEC_PER_SEC / 5)
#define SWEEP_INTERVAL_US G_USEC_PER_SEC
#define SWEEPS_PER_TRIM 10
/* A renewal costs the cached rules. Names of threads pile up too, but slowly, and are not counted. */
#define OBJECTS_BETWEEN_RENEWALS 8192
#define RENEWAL_INTERVAL_US (3600 * (int64_t)G_USEC_PER_SEC)
/* A file is let go once nothing has mapped it for this long, and a worker ends once nothing has asked it. */
#define FILE_IDLE_US (3 * G_USEC_PER_SEC)
#define WORKER_IDLE_US (30 * G_USEC_PER_SEC)

struct processor {
	struct processor_context context;
	struct object_table *objects;
	struct order *order;
	struct rule_client *rules;
	struct unwinder *unwinder;
	struct rewriter *rewriter;
	GByteArray *encoded;
	struct output_file *file;
	uint64_t time; /* of the latest record */
	bool behind;
	uint64_t swept_time, sweeps;
	int64_t checkpoint_due_us, sweep_due_us, renewed_us;
	size_t renewed_count; /* of the objects */
};

static bool is_overloaded(void *processor)
{
	return g_atomic_int_get(((struct processor *)processor)->context.overloaded);
}

static void add(struct processor *processor, const struct record *record)
{
	const struct pipeline_opts *opts = processor->context.opts;

	record = rewriter_add(processor->rewriter, record, is_overloaded(processor));
	if (record && opts->record && !opts->record(opts->context, record))
		g_atomic_int_set(processor->context.failed, true);
}

static void add_encoded(struct processor *processor)
{
	struct record record;

	if (record_view(processor->context.header, processor->encoded->data, processor->encoded->len, &record))
		add(processor, &record);
	g_byte_array_set_size(processor->encoded, 0);
}

/* The kernel takes longer to print its symbols than a short recording lasts, so this starts before all else. */
static void prepare_kernel_names(struct processor *processor)
{
	const struct header *header = processor->context.header;
	const struct object kernel = { OBJECT_KERNEL, .path = "[kernel.kallsyms]",
				       .build_id = build_id_of_running_kernel(),
				       .release = header_string(header, FEATURE_OSRELEASE) };

	finisher_prepare(processor->context.finisher, object_table_intern(processor->objects, &kernel));
}

struct processor *processor_create(const struct processor_context *context)
{
	struct processor *processor = g_new0(struct processor, 1);
	struct rewriter_opts opts = { .kept_user_regs = context->opts->kept_user_regs, .trim_chains = true };

	processor->context = *context;
	processor->objects = object_table_create();
	processor->renewed_us = g_get_monotonic_time();
	if (context->opts->embed != EMBED_NONE && context->opts->samples_kernel)
		prepare_kernel_names(processor);
	processor->order = order_create(context->header);
	processor->rules = rule_client_create(context->holder, is_overloaded, processor);
	if (context->opts->unwind)
		opts.unwinder = processor->unwinder =
			unwinder_create(&(struct unwinder_opts){ .elf_machine = header_elf_machine(context->header),
								 .provide = rule_client_answer,
								 .provider = processor->rules,
								 .join_stacks = context->opts->join_stacks,
								 .met_hole = holder_fill_stack,
								 .hole_context = context->holder });
	processor->rewriter = rewriter_create(context->header, processor->objects, &opts);
	processor->encoded = g_byte_array_new();
	note_encode(processor->encoded, context->header, NOTE_OBJECT_IDENTITY, NULL, 0);
	processor_push(processor, g_bytes_new(processor->encoded->data, processor->encoded->len));
	g_byte_array_set_size(processor->encoded, 0);
	return processor;
}

void processor_destroy(struct processor *processor)
{
	if (!processor)
		return;
	g_byte_array_unref(processor->encoded);
	rewriter_destroy(processor->rewriter);
	unwinder_destroy(processor->unwinder);
	rule_client_destroy(processor->rules);
	order_destroy(processor->order);
	object_table_destroy(processor->objects);
	g_free(processor);
}

/* A module that comes during the recording may be gone by its end. */
static void prepare_module_names(struct processor *processor, const struct mmap_record *mmap)
{
	struct machine *machine = rewriter_machine(processor->rewriter);
	const struct mapping *mapping = address_space_find(machine_space(machine, NULL, MODE_KERNEL), mmap->start);

	if (mapping && mapping->object->kind == OBJECT_MODULE)
		finisher_prepare(processor->context.finisher, mapping->object);
}

static void add_mapping(struct processor *processor, const struct record *record)
{
	struct stamp stamp = record_stamp(record);
	struct mmap_record mmap;

	if (!mmap_decode(record, &mmap))
		return;
	if (holder_identify(processor->context.holder, &mmap, record->time)) {
		mmap_encode(processor->encoded, &mmap, &stamp);
		add_encoded(processor);
	} else {
		add(processor, record);
	}
	if (mmap.mode == MODE_KERNEL && record->time && processor->context.opts->embed != EMBED_NONE)
		prepare_module_names(processor, &mmap);
}

static void process_released(struct processor *processor)
{
	for (const struct record *record; (record = order_pop(processor->order));) {
		processor->time = MAX(processor->time, record->time);
		if (record->type == PERF_RECORD_MMAP2)
			add_mapping(processor, record);
		else
			add(processor, record);
	}
}

void processor_push(struct processor *processor, GBytes *block)
{
	order_push(processor->order, block);
}

static bool has_sound_file(const struct processor *processor)
{
	return processor->file && !processor->file->error;
}

/* What the file's samples have hit and no earlier task has; with @idleness, only in files that are about to go. */
static GArray *take_tasks(struct processor *processor, const struct idleness *idleness)
{
	struct holder *holder = processor->context.holder;
	struct hits *hits = processor->file->records.hits;
	const GPtrArray *objects = hits_objects(hits);
	GArray *tasks = naming_tasks_create();

	for (size_t i = 0; i < objects->len && processor->context.opts->embed != EMBED_NONE; i++) {
		struct naming_task task = { .object = objects->pdata[i] };
		bool needs_hold = task.object->kind == OBJECT_FILE || task.object->kind == OBJECT_JIT;

		if (!hits_pending(hits, task.object) || task.object->guest ||
		    (idleness && !holder_is_idle(holder, task.object, *idleness)))
			continue;
		task.hold = holder_get(holder, task.object);
		if (needs_hold && !task.hold)
			continue;
		task.hits = hits_take(hits, task.object);
		g_array_append_val(tasks, task);
	}
	return tasks;
}

static void mark_mapped(struct processor *processor)
{
	g_autoptr(GPtrArray) threads = machine_threads(rewriter_machine(processor->rewriter));
	g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
	g_autofree bool *marked = g_new0(bool, object_table_count(processor->objects));

	for (size_t i = 0; i < threads->len; i++) {
		struct process *process = ((const struct thread *)threads->pdata[i])->process;

		if (!g_hash_table_add(processes, process))
			continue;
		for (size_t at = 0; at < process->space.count; at++) {
			const struct object *object = process->space.mappings[at].object;

			if (!marked[object->id])
				holder_mark_mapped(processor->context.holder, object);
			marked[object->id] = true;
		}
	}
}

static void list_unsampled(struct processor *processor)
{
	if (!processor->file || !processor->context.opts->all_build_ids)
		return;
	for (size_t i = 0; i < object_table_count(processor->objects); i++)
		hits_list_build_id(processor->file->records.hits, object_table_at(processor->objects, i));
}

/* Objects never leave their table, and each new binary or JIT adds one. So those still in use move to a new table. */
static void renew_objects(struct processor *processor, int64_t now_us)
{
	bool due = object_table_count(processor->objects) > 2 * processor->renewed_count + OBJECTS_BETWEEN_RENEWALS ||
		   now_us - processor->renewed_us > RENEWAL_INTERVAL_US;

	if (!due || !finisher_await(processor->context.finisher, 0))
		return;

	OWNED(object_table) old = processor->objects;

	list_unsampled(processor);
	processor->objects = object_table_create();
	machine_move(rewriter_machine(processor->rewriter), processor->objects);
	if (processor->file)
		hits_move(processor->file->records.hits, processor->objects);
	rule_client_move(processor->rules, processor->objects);
	namer_forget_objects(finisher_namer(processor->context.finisher));
	if (processor->unwinder)
		unwinder_forget_rules(processor->unwinder);
	processor->renewed_count = object_table_count(processor->objects);
	processor->renewed_us = now_us;
}

static void sweep(struct processor *processor, int64_t now_us)
{
	const struct idleness idleness = { now_us - FILE_IDLE_US, processor->time };

	/* No later stack is coming for those that wait for one. */
	if (processor->swept_time == processor->time)
		rewriter_flush(processor->rewriter);
	processor->swept_time = processor->time;
	renew_objects(processor, now_us);
	/* Or the largest backlog that there ever was stays in memory. */
	if (++processor->sweeps % SWEEPS_PER_TRIM == 0)
		malloc_trim(0);
	mark_mapped(processor);
	if (has_sound_file(processor))
		finisher_add(processor->context.finisher, processor->file, take_tasks(processor, &idleness), false);
	rule_client_retire(processor->rules, holder_release_idle(processor->context.holder, idleness)
						     ? INT64_MAX
						     : now_us - WORKER_IDLE_US);
}

void processor_end_round(struct processor *processor)
{
	const struct pipeline_opts *opts = processor->context.opts;
	struct output_file *file = processor->file;

	order_end_round(processor->order);
	process_released(processor);
	if (opts->idle)
		opts->idle(opts->context);

	int64_t now_us = g_get_monotonic_time();

	if (has_sound_file(processor)) {
		writer_end_round(file->records.writer);
		if (now_us >= processor->checkpoint_due_us || file->given.pipe) {
			processor->checkpoint_due_us = now_us + CHECKPOINT_INTERVAL_US;
			if (!writer_checkpoint(file->records.writer, &file->error))
				g_atomic_int_set(processor->context.failed, true);
		}
	}
	if (now_us >= processor->sweep_due_us) {
		processor->sweep_due_us = now_us + SWEEP_INTERVAL_US;
		sweep(processor, now_us);
	}
}

void processor_flush(struct processor *processor)
{
	order_flush(processor->order);
	process_released(processor);
}

void processor_end_file(struct processor *processor)
{
	struct output_file *file = processor->file;

	if (!file)
		return;
	rewriter_set_output(processor->rewriter, NULL);
	list_unsampled(processor);
	if (!file->error) {
		struct writer *writer = file->records.writer;

		if (file->records.samples)
			writer_set_feature(writer, FEATURE_SAMPLE_TIME, rewritten_sample_time(&file->records));
		if (!processor->context.opts->no_build_ids)
			writer_set_feature(writer, FEATURE_BUILD_ID, hits_build_ids(file->records.hits));
		writer_finish(writer, &file->error);
	}
	finisher_add(processor->context.finisher, file, file->error ? NULL : take_tasks(processor, NULL), true);
	processor->file = NULL;
}

void processor_begin_file(struct processor *processor, const struct pipeline_file *given)
{
	const struct writer_opts opts = { given->pipe, given->zstd_level,
					  processor->context.opts->embed != EMBED_NONE };
	struct output_file *file = g_new0(struct output_file, 1);

	processor_end_file(processor);
	processor->file = file;
	file->given = *given;
	file->records.hits = hits_create();
	file->records.writer = writer_create(given->fd, rewriter_header(processor->rewriter), &opts, &file->error);
	if (file->error) {
		g_atomic_int_set(processor->context.failed, true);
		return;
	}
	rewriter_set_output(processor->rewriter, &file->records);
}

void processor_set_behind(struct processor *processor, bool behind)
{
	if (behind == processor->behind)
		return;

	int niceness = behind ? PRIO_MIN : getpriority(PRIO_PROCESS, getpid());

	processor->behind = behind;
	setpriority(PRIO_PROCESS, gettid(), niceness);
	rule_client_set_niceness(processor->rules, niceness);
	if (behind)
		urgency_raise(CATCHING_UP_PRIORITY);
	else
		urgency_drop();
}

uint64_t processor_file_size(const struct processor *processor)
{
	return has_sound_file(processor) ? writer_size(processor->file->records.writer) : 0;
}
