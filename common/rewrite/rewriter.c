#include "common/rewrite/rewriter.h"

#include "common/rewrite/join_queue.h"
#include "common/rewrite/replay.h"
#include "format/put.h"

struct rewriter {
	struct rewriter_opts opts;
	struct header *header;
	struct machine *machine;
	struct replay *replay;
	struct rewritten *output;
	struct join_queue joining;
	struct sample sample;
	GByteArray *encoded;
	struct record rewritten;
};

static bool is_unwound(const struct event *event, const struct rewriter_opts *opts)
{
	return opts->unwinder && event_has(event, PERF_SAMPLE_STACK_USER);
}

/* sample_stack_user stays, which tells a reader that the chains were unwound. */
static void drop_stack_dump(struct perf_event_attr *attr, uint64_t kept_user_regs)
{
	attr->sample_regs_user &= kept_user_regs;
	attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_STACK_USER | (attr->sample_regs_user ? 0 : PERF_SAMPLE_REGS_USER));
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_user = 0;
}

/* The writer makes the first three itself. */
static bool describes_layout(enum feature feature)
{
	return feature == FEATURE_EVENT_DESC || feature == FEATURE_GROUP_DESC || feature == FEATURE_COMPRESSED ||
	       feature == FEATURE_DIR_FORMAT || feature == FEATURE_AUXTRACE;
}

struct header *header_for_rewriting(const struct header *header, const struct rewriter_opts *opts)
{
	struct header *copy = header_create();

	for (size_t i = 0; i < header->events->len; i++) {
		struct event from = *header_event(header, i);

		if (is_unwound(&from, opts))
			drop_stack_dump(&from.attr, opts->kept_user_regs);

		struct event *event = header_add_event(copy, from.attr_bytes, sizeof(from.attr_bytes), from.name);

		event->leader = from.leader;
		event->group_name = g_strdup(from.group_name);
		for (size_t id = 0; id < from.ids->len; id++)
			header_add_id(copy, event, g_array_index(from.ids, uint64_t, id));
	}
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		if (header->features[feature] && !describes_layout(feature))
			header_set_feature(copy, feature, g_bytes_ref(header->features[feature]));
	return copy;
}

struct rewriter *rewriter_create(const struct header *header, struct object_table *objects,
				 const struct rewriter_opts *opts)
{
	struct rewriter *rewriter = g_new(struct rewriter, 1);

	*rewriter = (struct rewriter){
		.opts = *opts,
		.header = header_for_rewriting(header, opts),
		.machine = machine_create(objects, header),
		.replay = replay_create(),
		.encoded = g_byte_array_new(),
	};
	rewriter->joining = (struct join_queue){ opts->unwinder, rewriter->header };
	return rewriter;
}

void rewriter_destroy(struct rewriter *rewriter)
{
	if (!rewriter)
		return;
	join_queue_flush(&rewriter->joining, NULL);
	g_byte_array_unref(rewriter->encoded);
	replay_destroy(rewriter->replay);
	machine_destroy(rewriter->machine);
	header_destroy(rewriter->header);
	g_free(rewriter);
}

const struct header *rewriter_header(const struct rewriter *rewriter)
{
	return rewriter->header;
}

struct machine *rewriter_machine(const struct rewriter *rewriter)
{
	return rewriter->machine;
}

void rewriter_flush(struct rewriter *rewriter)
{
	if (rewriter->output)
		join_queue_flush(&rewriter->joining, rewriter->output->writer);
}

void rewriter_set_output(struct rewriter *rewriter, struct rewritten *output)
{
	rewriter_flush(rewriter);
	rewriter->output = output;
	if (output && output->writer)
		replay_write(rewriter->replay, rewriter->machine, rewriter->header, output->writer);
}

/* The same sample with @chain, and with the fields of the event that it has in the new file. */
static const struct record *encode_sample(struct rewriter *rewriter, const struct record *record, struct words chain)
{
	struct sample sample = rewriter->sample;
	uint64_t values[64];
	size_t count = 0;

	sample.event = header_event(rewriter->header, sample.event->index);
	sample.chain = chain;
	sample.user_regs.mask = sample.event->attr.sample_regs_user;
	for (uint64_t left = sample.user_regs.mask; left; left &= left - 1)
		count += registers_get(&rewriter->sample.user_regs, __builtin_ctzll(left), &values[count]);
	sample.user_regs.values = words_of(values, count);

	g_byte_array_set_size(rewriter->encoded, 0);
	while (!sample_encode(rewriter->encoded, &sample)) {
		if (!sample.chain.count)
			return NULL;
		sample.chain.count /= 2; /* a large payload leaves no room for all of it */
	}
	rewriter->rewritten = *record;
	rewriter->rewritten.bytes = rewriter->encoded->data;
	rewriter->rewritten.size = rewriter->encoded->len;
	rewriter->rewritten.event = sample.event;
	return &rewriter->rewritten;
}

static void count_sample(struct rewritten *output, const struct sample *sample, struct words chain)
{
	const uint64_t time = sample->time;

	output->cpu_count = MAX(output->cpu_count, sample->cpu + 1); /* NO_ID makes 0 */
	output->first_time = output->samples++ ? MIN(output->first_time, time) : time;
	output->last_time = MAX(output->last_time, time);
	output->overloaded_samples += unwound_cut_cause(chain) == CUT_OVERLOAD;
}

static const struct record *add_sample(struct rewriter *rewriter, const struct record *record, bool overloaded)
{
	struct sample *sample = &rewriter->sample;

	if (!sample_decode(record, sample))
		return NULL;

	struct thread *thread = machine_thread(rewriter->machine, sample->pid, sample->tid);
	bool unwound = is_unwound(sample->event, &rewriter->opts);
	struct words chain = sample->chain;

	if (unwound)
		chain = (overloaded ? unwinder_skip : unwinder_unwind)(rewriter->opts.unwinder, sample, thread);
	else if (rewriter->opts.trim_chains && chain.count)
		chain = frame_pointer_chain_trim(chain, &thread->process->space);
	if (rewriter->output) {
		hits_add_sample(rewriter->output->hits, rewriter->machine, thread, sample, chain);
		count_sample(rewriter->output, sample, chain);
	}
	return unwound || chain.count != sample->chain.count ? encode_sample(rewriter, record, chain) : record;
}

/* The user frames of earlier samples, which perf asks the kernel to deliver later. */
static void note_deferred_chain(struct rewriter *rewriter, const struct record *record)
{
	struct stamp stamp = record_stamp(record);
	struct cursor body = record_body(record);

	cursor_u64(&body); /* the cookie */
	hits_add_sample(rewriter->output->hits, rewriter->machine,
			machine_thread(rewriter->machine, stamp.pid, stamp.tid), &(struct sample){ .time = stamp.time },
			cursor_words(&body, cursor_u64(&body)));
}

static const struct record *add_other(struct rewriter *rewriter, const struct record *record)
{
	struct rewritten *output = rewriter->output;
	struct lost_record lost;

	if (!machine_apply(rewriter->machine, record))
		return NULL;
	replay_note(rewriter->replay, record);
	if (output && record->type == PERF_RECORD_LOST && lost_decode(record, &lost))
		output->lost_records += lost.count;
	if (output && record->type == PERF_RECORD_LOST_SAMPLES && lost_decode(record, &lost))
		output->lost_samples += lost.count;
	if (output && record->type == RECORD_CALLCHAIN_DEFERRED)
		note_deferred_chain(rewriter, record);
	return record;
}

const struct record *rewriter_add(struct rewriter *rewriter, const struct record *record, bool overloaded)
{
	record = record->type == PERF_RECORD_SAMPLE ? add_sample(rewriter, record, overloaded)
						    : add_other(rewriter, record);

	struct unwinder *unwinder = rewriter->opts.unwinder;
	struct loose_end end = unwinder ? unwinder_take_loose_end(unwinder) : (struct loose_end){ 0 };

	if (record && rewriter->output && rewriter->output->writer)
		join_queue_add(&rewriter->joining, record, end, rewriter->output->writer);
	return record;
}

GBytes *rewritten_sample_time(const struct rewritten *output)
{
	return g_bytes_new((uint64_t[]){ output->first_time, output->last_time }, 2 * sizeof(uint64_t));
}
