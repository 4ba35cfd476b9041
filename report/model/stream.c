#include "report/model/stream.h"

#include "common/cli/message.h"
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

#define RECENT_BITS 13

/* An address that was located lately. Most samples and frames repeat one, and so need no search. */
struct recent {
	uint64_t lookup_addr;
	uint64_t owner; /* see owner_of() */
	uint32_t epoch;
	location_id location;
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
	struct id_map prefetched;
	uint32_t max_depth;
	struct wall_time wall;
	struct sample timed; /* the current sample, weighed for --wall */
	uint32_t epoch;	     /* moves on with every record that may change a mapping */
	struct recent recent[1 << RECENT_BITS];
	struct stream_item item;
	location_id stack[DEPTH_MAX];
	struct chain_frame frames[DEPTH_MAX];
};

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
	stream->hidden = g_array_new(FALSE, TRUE, sizeof(struct weight));
	if (!filter_open(inputs, index, locations, &stream->filter, error))
		return NULL;
	stream->reader = inputs_open(inputs, index, &reading, error);
	if (!stream->reader || (opts->stacks && !start_unwinder(stream, index, error)))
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
	id_map_deinit(&stream->prefetched);
	g_free(stream);
}

static void prefetch(struct stream *stream, const struct object *object)
{
	if (stream->opts.nameless || (stream->opts.nameless_kernel && object_is_kernels(object)) ||
	    id_map_get(&stream->prefetched, object->id))
		return;
	id_map_set(&stream->prefetched, object->id, stream);

	enum symbol_detail detail = inputs_detail(stream->inputs, stream->opts.detail);

	/* Only stacks show inlined functions. */
	if (detail == DETAIL_INLINES &&
	    !event_has(stream->item.sample->event, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		detail = DETAIL_FUNCTION;
	symbolizer_prefetch(stream->inputs->symbolizer, object, detail);
}

/* Never 0, and equal only where addresses mean the same. */
static inline uint64_t owner_of(const struct thread *thread, enum cpu_mode mode)
{
	return (mode == MODE_KERNEL ? 0 : (uint64_t)thread->process->pid << 32) | (mode + 1);
}

static location_id locate_anew(struct stream *stream, const struct chain_frame *frame, struct recent *recent)
{
	const struct sample *sample = stream->item.sample;
	uint64_t lookup_addr = chain_lookup_addr(frame);
	struct location location = machine_locate(stream->machine, stream->item.thread, frame->mode, lookup_addr);
	enum object_kind kind = location.object->kind;
	size_t known = locations_count(stream->locations);

	if (kind == OBJECT_JIT)
		location = symbolizer_pin(stream->inputs->symbolizer, location, sample->time);
	else if (kind == OBJECT_UNKNOWN)
		location.offset = stream->opts.one_unknown ? 0 : frame->runtime_addr; /* only ever shown */

	location_id id = locations_intern(stream->locations, location, frame->mode);

	/* Those two depend on more than the address to look up. */
	if (kind != OBJECT_JIT && kind != OBJECT_UNKNOWN)
		*recent = (struct recent){ lookup_addr, owner_of(stream->item.thread, frame->mode), stream->epoch, id };
	/* Views of a tracepoint without stacks show its payload. If one does ask for a name, it is loaded then. */
	if (id == known && (sample->chain.count || !sample->raw.size))
		prefetch(stream, location.object);
	return id;
}

static inline location_id locate(struct stream *stream, const struct chain_frame *frame)
{
	uint64_t lookup_addr = chain_lookup_addr(frame), owner = owner_of(stream->item.thread, frame->mode);
	struct recent *recent = &stream->recent[lookup_addr * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];

	if (recent->lookup_addr == lookup_addr && recent->owner == owner && recent->epoch == stream->epoch)
		return recent->location;
	return locate_anew(stream, frame, recent);
}

location_id stream_locate(struct stream *stream, uint64_t runtime_addr)
{
	const struct thread *thread = stream->item.thread;
	struct chain_frame frame = { runtime_addr, MODE_USER };

	if (!address_space_find(machine_space(stream->machine, thread, MODE_USER), runtime_addr) &&
	    (address_space_find(machine_space(stream->machine, thread, MODE_KERNEL), runtime_addr) ||
	     runtime_addr > INT64_MAX))
		frame.mode = MODE_KERNEL;
	return locate(stream, &frame);
}

static void locate_stack(struct stream *stream)
{
	struct stream_item *item = &stream->item;

	item->unwound = sample_can_unwind(item->sample) && item->sample->stack_room;

	struct chain_walk walk = chain_walk(
		item->unwound ? unwinder_unwind(stream->unwinder, item->sample, item->thread) : item->sample->chain);
	uint32_t depth = 0;

	for (struct chain_frame frame; depth < stream->max_depth && chain_next(&walk, &frame); depth++) {
		stream->frames[depth] = frame;
		stream->stack[depth] = locate(stream, &frame);
	}
	item->depth = depth;
	item->cut = walk.cut;
}

static bool is_shown(struct stream *stream)
{
	const struct sample *sample = stream->item.sample;
	enum verdict verdict = filter_judge(stream->filter, sample, stream->item.thread, stream->item.ip);

	if (verdict == VERDICT_HIDDEN) {
		g_array_set_size(stream->hidden, MAX(stream->hidden->len, sample->event->index + 1));
		weight_add(&g_array_index(stream->hidden, struct weight, sample->event->index),
			   (struct weight){ 1, sample->period });
	}
	return verdict == VERDICT_SHOWN;
}

/* False if the sample has no part in the view. With --wall, waits join the running event. */
static bool weigh(struct stream *stream)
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

const struct stream_item *stream_next(struct stream *stream)
{
	struct stream_item *item = &stream->item;

	while ((item->record = samples_next(stream->samples, &item->sample))) {
		const struct sample *sample = item->sample;

		if (G_UNLIKELY(!sample)) {
			stream->epoch += machine_record_moves_code(item->record->type);
			loss_counter_apply(&stream->loss_counter, item->record);
			*item = (struct stream_item){ .record = item->record };
			if (stream->opts.all_records)
				return item;
			continue;
		}

		struct chain_frame leaf = { sample->ip, sample_mode(sample) };

		stream->loss_counter.losses.samples++;
		if (G_UNLIKELY(stream->wall.waiting) && !weigh(stream))
			continue;
		if (!item->thread || item->thread->tid != sample->tid || item->thread->process->pid != sample->pid)
			item->thread = machine_thread(stream->machine, sample->pid, sample->tid);
		item->ip = locate(stream, &leaf);
		if (G_UNLIKELY(stream->filter) && !is_shown(stream))
			continue;
		item->stack = stream->stack;
		item->frames = stream->frames;
		if (stream->opts.stacks)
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
