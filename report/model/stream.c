#include "report/model/stream.h"

#include "common/cli/message.h"
#include "common/objects/identity.h"
#include "common/unwind/libunwind.h"
#include "common/unwind/rehearsal.h"
#include "common/unwind/rule_reader.h"
#include "common/unwind/unwinder.h"
#include "format/features.h"
#include "report/model/filter.h"
#include "report/model/samples.h"
#include "report/model/wall_time.h"

#include <inttypes.h>
#include <unistd.h>

/* No chain is longer: a record's, a deferred one joined to it, or an unwound one. */
#define DEPTH_MAX (2 * RECORD_MAX_SIZE / sizeof(uint64_t))

/* What has been asked of an object ahead of its use. */
enum readiness {
	NOT_HIT,
	HIT_BY_PAYLOAD, /* views of a tracepoint without stacks show its payload; a name is loaded if one is wanted */
	NAMES_PREFETCHED
};

struct stream {
	struct inputs *inputs;
	struct stream_opts opts;
	struct locations *locations;
	struct reader *reader;
	struct machine *machine;
	struct samples *samples;
	struct filter *filter;
	struct stepper *stepper;
	struct unwinder *unwinder;
	struct loss_counter loss_counter;
	GArray *hidden; /* struct weight, by event */
	struct address_space *kernel_space;
	bool expects_kernel;
	/* uint8_t, by object id. JIT and unknown code need work for every hit, and so stay NOT_HIT. */
	GArray *readiness;
	enum readiness needed; /* by the current sample */
	uint32_t max_depth;
	struct wall_time wall;
	struct sample timed;		 /* the current sample, weighed for --wall */
	const struct thread *threads[8]; /* by tid: those that were sampled since the last other record */
	struct stream_item item;
	struct located *stack;
	struct chain_frame *frames;
};

/* An unwinder's cache is large. A pipe may announce more events later, and libunwind may have to be refused. */
static bool may_unwind(const struct stream *stream)
{
	const struct header *header = reader_header(stream->reader);
	bool may = reader_status(stream->reader)->is_pipe || stream->inputs->opts->unwinder;

	for (size_t i = 0; i < header->events->len; i++)
		may |= event_has(header_event(header, i), PERF_SAMPLE_STACK_USER);
	return may;
}

static bool start_unwinder(struct stream *stream, size_t index, GError **error)
{
	const struct input_opts *opts = stream->inputs->opts;
	struct unwinder_opts unwinding = {
		.elf_machine = header_elf_machine(reader_header(stream->reader)),
		.provide = rule_reader_answer,
		.provider = stream->inputs->rules,
		.join_stacks = opts->join_stacks,
	};

	if (g_strcmp0(opts->unwinder, "libunwind") == 0) {
		unwinding.stepper = stream->stepper =
			libunwind_stepper_create(stream->inputs->finder, unwinding.elf_machine, error);
		if (!stream->stepper)
			return false;
	}
	stream->unwinder = unwinder_create(&unwinding);
	if (!opts->join_stacks || !input_can_be_reread(stream->inputs->list->pdata[index]))
		return true;

	OWNED(reader)
	rehearsed = inputs_open(stream->inputs, index, &(struct reader_opts){ .await_features = true }, error);

	if (rehearsed)
		rehearse_joins(stream->unwinder, rehearsed, stream->inputs->objects);
	return rehearsed;
}

struct stream *stream_open(struct inputs *inputs, size_t index, struct locations *locations,
			   const struct stream_opts *opts, GError **error)
{
	OWNED(stream) stream = g_new0(struct stream, 1);
	/* Someone who watches samples arrive on a terminal cannot wait for the names at the end of a pipe. */
	struct reader_opts reading = { .await_features = !opts->names_at_once || !isatty(STDOUT_FILENO) };

	stream->inputs = inputs;
	stream->opts = *opts;
	stream->locations = locations;
	stream->max_depth = inputs->opts->limits_stacks ? MIN(inputs->opts->max_stack, DEPTH_MAX) : DEPTH_MAX;
	stream->stack = g_new(struct located, stream->max_depth);
	stream->frames = g_new(struct chain_frame, stream->max_depth);
	stream->hidden = g_array_new(FALSE, TRUE, sizeof(struct weight));
	stream->readiness = g_array_new(FALSE, TRUE, sizeof(uint8_t));
	if (!filter_open(inputs, index, locations, &stream->filter, error))
		return NULL;
	stream->reader = inputs_open(inputs, index, &reading, error);
	if (!stream->reader || (opts->stacks && may_unwind(stream) && !start_unwinder(stream, index, error)))
		return NULL;

	const struct header *header = reader_header(stream->reader);

	if (inputs->opts->filter.cpus && !event_has(header_event(header, 0), PERF_SAMPLE_CPU)) {
		fail(error, "--cpu: '%s' does not say on which CPU its samples were taken; record with --sample-cpu",
		     reader_status(stream->reader)->name);
		return NULL;
	}
	if (opts->any_order && !inputs->opts->join_stacks)
		reader_relax_order(stream->reader);
	stream->wall = wall_time_of(header);
	if (inputs->opts->wall && !wall_time_check(&stream->wall, error))
		return NULL;
	symbolizer_add_recording(inputs->symbolizer, header);
	stream->machine = machine_create(inputs->objects, header);
	stream->kernel_space = machine_space(stream->machine, NULL, MODE_KERNEL);
	stream->samples = samples_create(stream->reader, stream->machine);
	return g_steal_pointer(&stream);
}

void stream_destroy(struct stream *stream)
{
	if (!stream)
		return;
	unwinder_destroy(stream->unwinder);
	stepper_destroy(stream->stepper);
	filter_destroy(stream->filter);
	samples_destroy(stream->samples);
	machine_destroy(stream->machine);
	reader_destroy(stream->reader);
	loss_counter_deinit(&stream->loss_counter);
	g_array_unref(stream->hidden);
	g_array_unref(stream->readiness);
	g_free(stream->stack);
	g_free(stream->frames);
	g_free(stream);
}

static void prefetch_names(struct stream *stream, const struct object *object, const struct event *event)
{
	if (stream->opts.nameless || (stream->opts.nameless_kernel && object_is_kernels(object)))
		return;

	enum symbol_detail detail = inputs_detail(stream->inputs, stream->opts.detail);

	/* Only stacks show inlined functions. */
	if (detail == DETAIL_INLINES && !event_has(event, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		detail = DETAIL_FUNCTION;
	symbolizer_prefetch(stream->inputs->symbolizer, object, detail);
}

static inline bool is_ready(const struct stream *stream, const struct object *object)
{
	return object->id < stream->readiness->len &&
	       g_array_index(stream->readiness, uint8_t, object->id) >= stream->needed;
}

static G_GNUC_NO_INLINE void locate_slowly(struct stream *stream, struct chain_frame frame, struct located *located)
{
	struct location location =
		machine_locate(stream->machine, stream->item.thread, frame.mode, chain_lookup_addr(&frame));
	const struct object *object = location.object;

	if (object->kind == OBJECT_JIT) {
		location = symbolizer_pin(stream->inputs->symbolizer, location, stream->item.sample->time);
	} else if (object->kind == OBJECT_UNKNOWN) {
		location.offset = stream->opts.one_unknown ? 0 : frame.runtime_addr; /* only ever shown */
	} else if (!is_ready(stream, object)) {
		g_array_set_size(stream->readiness, MAX(stream->readiness->len, object->id + 1));
		g_array_index(stream->readiness, uint8_t, object->id) = stream->needed;
		if (stream->needed == NAMES_PREFETCHED)
			prefetch_names(stream, object, stream->item.sample->event);
	}
	located->object = location.object;
	located->offset = location.offset;
	located->mode = frame.mode;
}

static inline __attribute__((always_inline)) void locate(struct stream *stream, struct chain_frame frame,
							 struct located *located)
{
	uint64_t lookup_addr = chain_lookup_addr(&frame);
	const struct mapping *mapping = NULL;

	if (frame.mode == MODE_USER || frame.mode == MODE_KERNEL)
		mapping = address_space_find(frame.mode == MODE_USER ? &stream->item.thread->process->space
								     : stream->kernel_space,
					     lookup_addr);
	if (G_UNLIKELY(!mapping || !is_ready(stream, mapping->object))) {
		locate_slowly(stream, frame, located);
		return;
	}
	located->object = mapping->object;
	located->offset = mapping_locate(mapping, lookup_addr).offset;
	located->mode = frame.mode;
}

struct located stream_locate(struct stream *stream, uint64_t runtime_addr)
{
	const struct thread *thread = stream->item.thread;
	struct chain_frame frame = { runtime_addr, MODE_USER };
	struct located located;

	if (!address_space_find(machine_space(stream->machine, thread, MODE_USER), runtime_addr) &&
	    (address_space_find(machine_space(stream->machine, thread, MODE_KERNEL), runtime_addr) ||
	     runtime_addr > INT64_MAX))
		frame.mode = MODE_KERNEL;
	locate(stream, frame, &located);
	return located;
}

static G_GNUC_NO_INLINE void locate_stack(struct stream *stream)
{
	struct stream_item *item = &stream->item;

	item->unwound = stream->unwinder && sample_can_unwind(item->sample) && item->sample->stack_room;

	struct chain_walk walk = chain_walk(
		item->unwound ? unwinder_unwind(stream->unwinder, item->sample, item->thread) : item->sample->chain);
	uint32_t depth = 0;

	for (; depth < stream->max_depth && chain_next(&walk, &stream->frames[depth]); depth++)
		locate(stream, stream->frames[depth], &stream->stack[depth]);
	item->stack = stream->stack;
	item->frames = stream->frames;
	item->depth = depth;
	item->cut = walk.cut;
}

static G_GNUC_NO_INLINE bool is_shown(struct stream *stream)
{
	const struct sample *sample = stream->item.sample;
	enum verdict verdict = filter_judge(stream->filter, sample, stream->item.thread,
					    locations_intern(stream->locations, &stream->item.ip));

	if (verdict == VERDICT_HIDDEN) {
		g_array_set_size(stream->hidden, MAX(stream->hidden->len, sample->event->index + 1));
		weight_add(&g_array_index(stream->hidden, struct weight, sample->event->index),
			   (struct weight){ 1, sample->period });
	}
	return verdict == VERDICT_SHOWN;
}

/* False if the sample has no part in the view. With --wall, waits join the running event. */
static G_GNUC_NO_INLINE bool weigh(struct stream *stream)
{
	struct stream_item *item = &stream->item;

	item->waiting = wall_time_is_wait(&stream->wall, item->sample);
	if (!stream->inputs->opts->wall)
		return !item->waiting || stream->opts.waits;
	stream->timed = *item->sample;
	stream->timed.period = wall_time_ns(&stream->wall, item->sample);
	stream->timed.event = stream->wall.running ?: stream->wall.waiting;
	item->sample = &stream->timed;
	return stream->timed.period != 0;
}

/* Whether reading its names may download a file or refuse one, which only a kernel that is hit deserves. */
static bool has_costly_names(const struct inputs *inputs, const struct object *kernel)
{
	if (inputs->opts->vmlinux)
		return true;
	if (!kernel->build_id.size || !finder_has_servers(inputs->finder))
		return false;

	struct build_id running = build_id_of_running_kernel();

	return !build_id_equal(&kernel->build_id, &running);
}

/* The kernel's names take longest, and a timer or counter that may hit it nearly always does. */
static void expect_kernel(struct stream *stream)
{
	const struct event *event = header_event(reader_header(stream->reader), 0);
	const struct object *object = stream->kernel_space->mappings[0].object;

	stream->expects_kernel = true;
	if (object->kind == OBJECT_KERNEL && !event->attr.exclude_kernel && !event_has(event, PERF_SAMPLE_RAW) &&
	    !stream->filter && !has_costly_names(stream->inputs, object))
		prefetch_names(stream, object, event);
}

static G_GNUC_NO_INLINE void pass_record(struct stream *stream)
{
	const struct record *record = stream->item.record;

	loss_counter_apply(&stream->loss_counter, record);
	stream->item = (struct stream_item){ .record = record };
	memset(stream->threads, 0, sizeof(stream->threads));
	if (!stream->expects_kernel && stream->kernel_space->count)
		expect_kernel(stream);
}

static inline const struct thread *thread_of(struct stream *stream, const struct sample *sample)
{
	const struct thread **known = &stream->threads[sample->tid % G_N_ELEMENTS(stream->threads)];

	if (G_UNLIKELY(!*known || (*known)->tid != sample->tid || (*known)->process->pid != sample->pid))
		*known = machine_thread(stream->machine, sample->pid, sample->tid);
	return *known;
}

const struct stream_item *stream_next(struct stream *stream)
{
	struct stream_item *item = &stream->item;

	while ((item->record = samples_next(stream->samples, &item->sample))) {
		const struct sample *sample = item->sample;

		if (G_UNLIKELY(!sample)) {
			pass_record(stream);
			if (stream->opts.all_records)
				return item;
			continue;
		}

		stream->loss_counter.losses.samples++;
		if (G_UNLIKELY(stream->wall.waiting) && !weigh(stream))
			continue;
		item->thread = thread_of(stream, sample);
		stream->needed = sample->raw.size && !sample->chain.count ? HIT_BY_PAYLOAD : NAMES_PREFETCHED;
		locate(stream, (struct chain_frame){ sample->ip, sample_mode(sample) }, &item->ip);
		if (G_UNLIKELY(stream->filter) && !is_shown(stream))
			continue;
		item->depth = 0;
		item->cut = CUT_NONE;
		if (stream->opts.stacks && (sample->chain.count || sample->stack_room))
			locate_stack(stream);
		return item;
	}
	return NULL;
}

bool stream_finish(struct stream *stream, GError **error)
{
	const struct reader_status *status = reader_status(stream->reader);
	uint64_t samples = status->counts[PERF_RECORD_SAMPLE];

	if (status->is_pipe)
		symbolizer_add_recording(stream->inputs->symbolizer, reader_header(stream->reader));
	if (status->damage && !stream->loss_counter.losses.samples)
		return fail(error, "cannot read %s", status->damage->message);
	/* What changes the result is said even with -q. */
	if (status->damage)
		say("%s; using the %" PRIu64 " samples before that", status->damage->message,
		    stream->loss_counter.losses.samples);
	else if (status->unfinished)
		say("'%s' is unfinished (its recorder was killed, or still runs); found %" PRIu64 " samples in %.1f MB",
		    status->name, samples, status->bytes_read / 1e6);
	if (status->aux_bytes || status->counts[RECORD_AUXTRACE_INFO])
		say("'%s' holds hardware trace data (%" PRIu64 " bytes), which is skipped, not decoded", status->name,
		    status->aux_bytes);
	if (status->unknown_records && !stream->inputs->opts->quiet)
		say("'%s': skipped %" PRIu64 " records of unknown types or events", status->name,
		    status->unknown_records);
	return true;
}

struct weight stream_hidden(const struct stream *stream, uint32_t event_index)
{
	if (event_index >= stream->hidden->len)
		return (struct weight){ 0 };
	return g_array_index(stream->hidden, struct weight, event_index);
}

struct reader *stream_reader(const struct stream *stream)
{
	return stream->reader;
}

struct machine *stream_machine(const struct stream *stream)
{
	return stream->machine;
}

const struct losses *stream_losses(const struct stream *stream)
{
	return &stream->loss_counter.losses;
}

const char *stream_name_kernel_address(void *context, uint64_t runtime_addr, uint64_t *start)
{
	struct stream *stream = context;
	struct location location = machine_locate(stream->machine, stream->item.thread, MODE_KERNEL, runtime_addr);
	struct frame frames[FRAMES_MAX];
	size_t count = symbolizer_lookup(stream->inputs->symbolizer, location, DETAIL_FUNCTION, frames);

	if (!count)
		return NULL;
	*start = runtime_addr - (location.offset - frames[count - 1].function->start);
	return symbolizer_name(stream->inputs->symbolizer, frames[count - 1].function);
}
