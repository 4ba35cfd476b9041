#include "format/sample.h"

#include "format/put.h"

#define WORDS_PER_BRANCH 3

static size_t time_words(uint64_t read_format)
{
	return __builtin_popcountll(read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t words_per_counter(uint64_t read_format)
{
	return 1 + __builtin_popcountll(read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static struct words read_counters(struct cursor *body, uint64_t format)
{
	struct cursor ahead = *body;

	if (!(format & PERF_FORMAT_GROUP))
		return cursor_words(body, time_words(format) + words_per_counter(format));

	size_t count = cursor_bound(body, cursor_u64(&ahead), sizeof(uint64_t));

	return cursor_words(body, 1 + time_words(format) + count * words_per_counter(format));
}

static void read_branches(struct cursor *body, uint64_t type, struct sample *sample)
{
	size_t count = cursor_bound(body, cursor_u64(body), WORDS_PER_BRANCH * sizeof(uint64_t));

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		sample->branch_hw_index = cursor_u64(body);
	sample->branches = cursor_words(body, count * WORDS_PER_BRANCH);
	if (type & BRANCH_SAMPLE_COUNTERS)
		sample->branch_counters = cursor_words(body, count);
}

static struct registers read_registers(struct cursor *body, uint64_t mask)
{
	uint64_t abi = cursor_u64(body);

	return (struct registers){ abi, mask, cursor_words(body, abi ? __builtin_popcountll(mask) : 0) };
}

static void read_stack(struct cursor *body, struct sample *sample)
{
	sample->stack_room = cursor_u64(body);
	sample->stack = cursor_span(body, sample->stack_room);

	uint64_t valid = sample->stack_room ? cursor_u64(body) : 0;

	sample->stack.size = MIN(sample->stack.size, valid);
}

/* The fields of no fixed size, and all behind them. */
static G_GNUC_NO_INLINE bool read_later_fields(const struct record *record, size_t offset, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	uint64_t fields = attr->sample_type;
	struct cursor body = cursor_over(record->bytes + offset, record->size - offset, record->swapped);

	if (G_UNLIKELY(fields & PERF_SAMPLE_READ))
		sample->counters = read_counters(&body, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		sample->chain = cursor_words(&body, cursor_u64(&body));
	if (!(fields & ~(uint64_t)(LEADING_FIELDS | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)))
		return !body.overrun;
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = cursor_span(&body, cursor_u32(&body));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		read_branches(&body, attr->branch_sample_type, sample);
	if (fields & PERF_SAMPLE_REGS_USER)
		sample->user_regs = read_registers(&body, attr->sample_regs_user);
	if (fields & SAMPLE_SERVER_PIDS)
		cursor_words(&body, cursor_u64(&body));
	if (fields & PERF_SAMPLE_STACK_USER)
		read_stack(&body, sample);
	if (fields & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = cursor_u64(&body);
	if (fields & PERF_SAMPLE_DATA_SRC)
		sample->data_src = cursor_u64(&body);
	if (fields & PERF_SAMPLE_TRANSACTION)
		sample->transaction = cursor_u64(&body);
	if (fields & PERF_SAMPLE_REGS_INTR)
		sample->intr_regs = read_registers(&body, attr->sample_regs_intr);
	if (fields & PERF_SAMPLE_PHYS_ADDR)
		sample->phys_addr = cursor_u64(&body);
	if (fields & PERF_SAMPLE_CGROUP)
		sample->cgroup = cursor_u64(&body);
	if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = cursor_u64(&body);
	if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = cursor_u64(&body);
	if (fields & PERF_SAMPLE_AUX)
		sample->aux = cursor_span(&body, cursor_u64(&body));
	return !body.overrun;
}

static inline __attribute__((always_inline)) void read_leading_fields(struct words words, uint64_t fields,
								      struct sample *sample)
{
	size_t at = 0;

	if (fields & PERF_SAMPLE_IDENTIFIER)
		sample->id = words_at(words, at++);
	if (fields & PERF_SAMPLE_IP)
		sample->ip = words_at(words, at++);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = words_half_at(words, at, false);
		sample->tid = words_half_at(words, at++, true);
	}
	if (fields & PERF_SAMPLE_TIME)
		sample->time = words_at(words, at++);
	if (fields & PERF_SAMPLE_ADDR)
		sample->addr = words_at(words, at++);
	if (fields & PERF_SAMPLE_ID)
		sample->id = words_at(words, at++);
	if (fields & PERF_SAMPLE_STREAM_ID)
		sample->stream_id = words_at(words, at++);
	if (fields & PERF_SAMPLE_CPU)
		sample->cpu = words_half_at(words, at++, false);
	sample->period = fields & PERF_SAMPLE_PERIOD ? words_at(words, at) : sample->event->attr.sample_period;
}

static inline __attribute__((always_inline)) bool decode_as(const struct record *record, struct sample *sample,
							    bool swapped, uint64_t leading)
{
	size_t count = record->event->layout.leading_words;
	size_t end = RECORD_HEADER_SIZE + count * sizeof(uint64_t);

	if (G_UNLIKELY(record->size < end))
		return false;
	sample->misc = record->misc;
	read_leading_fields((struct words){ record->bytes + RECORD_HEADER_SIZE, count, swapped }, leading, sample);
	return !(record->event->attr.sample_type & ~(uint64_t)LEADING_FIELDS) || read_later_fields(record, end, sample);
}

static G_GNUC_NO_INLINE bool decode_any(const struct record *record, struct sample *sample)
{
	const struct event *event = record->event;

	if (!sample->event || sample->fields != event->attr.sample_type || event_has(event, PERF_SAMPLE_BRANCH_STACK))
		*sample =
			(struct sample){ .fields = event->attr.sample_type, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
	sample->event = event;
	return record->swapped ? decode_as(record, sample, true, event->attr.sample_type)
			       : decode_as(record, sample, false, event->attr.sample_type);
}

bool sample_decode(const struct record *record, struct sample *sample)
{
	const uint64_t usual = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;

	/* What perf records by default is compiled without a test for each field. */
	if (sample->event == record->event && !record->swapped &&
	    (record->event->attr.sample_type & LEADING_FIELDS) == usual)
		return decode_as(record, sample, false, usual);
	return decode_any(record, sample);
}

static void put_words(GByteArray *out, struct words words)
{
	if (!words.swapped)
		put_bytes(out, words.bytes, words.count * sizeof(uint64_t));
	for (size_t i = 0; words.swapped && i < words.count; i++)
		put_u64(out, words_at(words, i));
}

static void put_registers(GByteArray *out, const struct registers *registers)
{
	put_u64(out, registers->abi);
	if (registers->abi)
		put_words(out, registers->values);
}

static void put_padded(GByteArray *out, struct span bytes, size_t room)
{
	put_bytes(out, bytes.bytes, bytes.size);
	put_zeros(out, room - bytes.size);
}

static uint64_t pair_of(uint32_t first, uint32_t second)
{
	uint32_t halves[] = { first, second };
	uint64_t pair;

	memcpy(&pair, halves, sizeof(pair));
	return pair;
}

/* In one append, since the recorder encodes every sample that it unwinds. */
static void put_leading_fields(GByteArray *out, const struct sample *sample)
{
	const struct {
		uint64_t bit, value;
	} fields[] = {
		{ PERF_SAMPLE_IDENTIFIER, sample->id },
		{ PERF_SAMPLE_IP, sample->ip },
		{ PERF_SAMPLE_TID, pair_of(sample->pid, sample->tid) },
		{ PERF_SAMPLE_TIME, sample->time },
		{ PERF_SAMPLE_ADDR, sample->addr },
		{ PERF_SAMPLE_ID, sample->id },
		{ PERF_SAMPLE_STREAM_ID, sample->stream_id },
		{ PERF_SAMPLE_CPU, pair_of(sample->cpu, 0) },
		{ PERF_SAMPLE_PERIOD, sample->period },
	};
	uint64_t values[G_N_ELEMENTS(fields)];
	size_t count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (event_has(sample->event, fields[i].bit))
			values[count++] = fields[i].value;
	put_words(out, words_of(values, count));
}

static void put_later_fields(GByteArray *out, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	uint64_t fields = attr->sample_type;

	if (fields & PERF_SAMPLE_RAW) {
		size_t room = round_up(sizeof(uint32_t) + sample->raw.size, 8) - sizeof(uint32_t);

		put_u32(out, room);
		put_padded(out, sample->raw, room);
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		put_u64(out, sample_branch_count(sample));
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
			put_u64(out, sample->branch_hw_index);
		put_words(out, sample->branches);
		put_words(out, sample->branch_counters);
	}
	if (fields & PERF_SAMPLE_REGS_USER)
		put_registers(out, &sample->user_regs);
	if (fields & SAMPLE_SERVER_PIDS)
		put_u64(out, 0);
	if (fields & PERF_SAMPLE_STACK_USER) {
		size_t room = round_up(MAX(sample->stack_room, sample->stack.size), 8);

		put_u64(out, room);
		put_padded(out, sample->stack, room);
		if (room)
			put_u64(out, sample->stack.size);
	}
	if (fields & PERF_SAMPLE_WEIGHT_TYPE)
		put_u64(out, sample->weight);
	if (fields & PERF_SAMPLE_DATA_SRC)
		put_u64(out, sample->data_src);
	if (fields & PERF_SAMPLE_TRANSACTION)
		put_u64(out, sample->transaction);
	if (fields & PERF_SAMPLE_REGS_INTR)
		put_registers(out, &sample->intr_regs);
	if (fields & PERF_SAMPLE_PHYS_ADDR)
		put_u64(out, sample->phys_addr);
	if (fields & PERF_SAMPLE_CGROUP)
		put_u64(out, sample->cgroup);
	if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
		put_u64(out, sample->data_page_size);
	if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
		put_u64(out, sample->code_page_size);
	if (fields & PERF_SAMPLE_AUX) {
		put_u64(out, round_up(sample->aux.size, 8));
		put_padded(out, sample->aux, round_up(sample->aux.size, 8));
	}
}

bool sample_encode(GByteArray *out, const struct sample *sample)
{
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, sample->misc);

	put_leading_fields(out, sample);
	if (event_has(sample->event, PERF_SAMPLE_READ))
		put_words(out, sample->counters);
	if (event_has(sample->event, PERF_SAMPLE_CALLCHAIN)) {
		put_u64(out, sample->chain.count);
		put_words(out, sample->chain);
	}
	put_later_fields(out, sample);
	if (out->len - start > RECORD_MAX_SIZE) {
		g_byte_array_set_size(out, start);
		return false;
	}
	record_set_size(out, start, out->len - start);
	return true;
}

bool read_decode(const struct record *record, struct sample *read)
{
	struct cursor body = record_body(record);

	if (!record->event)
		return false;
	*read = (struct sample){ .event = record->event };
	read->pid = cursor_u32(&body);
	read->tid = cursor_u32(&body);
	read->counters = read_counters(&body, record->event->attr.read_format);
	return !body.overrun;
}

size_t sample_counter_count(const struct sample *sample)
{
	if (!sample->counters.count)
		return 0;
	return sample->event->attr.read_format & PERF_FORMAT_GROUP ? words_at(sample->counters, 0) : 1;
}

struct counter sample_counter(const struct sample *sample, size_t index)
{
	uint64_t format = sample->event->attr.read_format;
	bool group = format & PERF_FORMAT_GROUP;
	/* The times come before a group's values, but between a single value and its id. */
	size_t at = time_words(format) + (group ? 1 + index * words_per_counter(format) : 0);
	struct counter counter = { .value = words_at(sample->counters, group ? at : 0) };

	if (format & PERF_FORMAT_ID)
		counter.id = words_at(sample->counters, ++at);
	if (format & PERF_FORMAT_LOST)
		counter.lost = words_at(sample->counters, ++at);
	return counter;
}

/* A big-endian compiler lays bit fields out from the top of the word. */
static unsigned next_flag(uint64_t flags, bool big_endian, unsigned *used, unsigned width)
{
	unsigned shift = big_endian ? 64 - *used - width : *used;

	*used += width;
	return flags >> shift & ((1U << width) - 1);
}

struct branch sample_branch(const struct sample *sample, size_t index)
{
	size_t at = index * WORDS_PER_BRANCH;
	struct branch branch = { words_at(sample->branches, at), words_at(sample->branches, at + 1) };
	uint64_t flags = words_at(sample->branches, at + 2);
	bool big_endian = sample->branches.swapped == (G_BYTE_ORDER == G_LITTLE_ENDIAN);
	unsigned used = 0;

	branch.mispredicted = next_flag(flags, big_endian, &used, 1);
	branch.predicted = next_flag(flags, big_endian, &used, 1);
	branch.in_transaction = next_flag(flags, big_endian, &used, 1);
	branch.aborted = next_flag(flags, big_endian, &used, 1);
	branch.cycles = next_flag(flags, big_endian, &used, 16);
	branch.type = next_flag(flags, big_endian, &used, 4);
	branch.speculation = next_flag(flags, big_endian, &used, 2);
	branch.new_type = next_flag(flags, big_endian, &used, 4);
	return branch;
}
