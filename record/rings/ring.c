#include "record/rings/ring.h"

#include "format/put.h"
#include "format/sample.h"

#include <sys/mman.h>
#include <unistd.h>

/* A path or a tracepoint's payload, and a long call chain. */
#define LARGEST_WITHOUT_DUMP 16384

bool ring_map(struct ring *ring, size_t size)
{
	uint8_t *mapped = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (mapped == MAP_FAILED)
		return false;
	ring->control = (void *)mapped;
	ring->data = mapped + getpagesize();
	ring->size = size;
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	ring->control = NULL;
}

static void copy_out(const struct ring *ring, uint64_t position, size_t size, uint8_t *to)
{
	size_t offset = position & (ring->size - 1);
	size_t before_wrap = MIN(size, ring->size - offset);

	memcpy(to, ring->data + offset, before_wrap);
	memcpy(to + before_wrap, ring->data, size - before_wrap);
}

/* Records are aligned to 8 bytes, so no word of one straddles the end of the ring. */
static const void *word_at(const struct ring *ring, uint64_t position)
{
	return ring->data + (position & (ring->size - 1));
}

/* Append @bytes, which are one record, without the unused end of a sample's dump. */
static void put_trimmed(GByteArray *out, const struct header *header, const uint8_t *bytes, size_t size)
{
	struct record record;
	struct sample sample = { 0 };
	bool is_sample = record_view(header, bytes, size, &record) && record.type == PERF_RECORD_SAMPLE &&
			 sample_decode(&record, &sample);
	/* One spare word tells a whole stack from one that filled its dump. */
	uint64_t room = round_up(sample.stack.size + 1, sizeof(uint64_t));

	if (!is_sample || room >= sample.stack_room) {
		put_bytes(out, bytes, size);
		return;
	}

	const uint8_t *rest = sample.stack.bytes + sample.stack_room;
	size_t start = out->len;

	put_bytes(out, bytes, sample.stack.bytes - sizeof(room) - bytes);
	put_u64(out, room);
	put_bytes(out, sample.stack.bytes, sample.stack.size);
	put_zeros(out, room - sample.stack.size);
	put_bytes(out, rest, bytes + size - rest);
	record_set_size(out, start, out->len - start);
}

static void count_losses(struct ring *ring, uint64_t position, uint64_t head)
{
	while (position < head) {
		const struct perf_event_header *record = word_at(ring, position);

		if (record->type == PERF_RECORD_LOST)
			ring->reported_lost += *(const uint64_t *)word_at(ring, position + 2 * sizeof(uint64_t));
		position += MAX(record->size, RECORD_HEADER_SIZE);
	}
}

static GBytes *copy_trimmed(const struct ring *ring, const struct header *header, uint64_t position, uint64_t head)
{
	GByteArray *block = g_byte_array_new();
	uint8_t wrapped[RECORD_MAX_SIZE];

	for (size_t size; position < head; position += size) {
		const uint8_t *bytes = word_at(ring, position);

		size = MAX(((const struct perf_event_header *)bytes)->size, RECORD_HEADER_SIZE);
		if (bytes + size > ring->data + ring->size) {
			copy_out(ring, position, size, wrapped);
			bytes = wrapped;
		}
		put_trimmed(block, header, bytes, size);
	}
	return g_byte_array_free_to_bytes(block);
}

static GBytes *copy_whole(const struct ring *ring, uint64_t position, uint64_t head)
{
	uint8_t *block = g_malloc(head - position);

	copy_out(ring, position, head - position, block);
	return g_bytes_new_take(block, head - position);
}

static void note_fill(struct ring *ring, bool has_dumps)
{
	uint64_t fill = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) - ring->control->data_tail;

	if (fill + (has_dumps ? RECORD_MAX_SIZE : LARGEST_WITHOUT_DUMP) >= ring->size || ring->reported_lost)
		ring->may_have_overflowed = true;
}

GBytes *ring_read(struct ring *ring, const struct header *dump_events)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;

	note_fill(ring, dump_events);
	if (head == tail)
		return NULL;

	GBytes *block = dump_events ? copy_trimmed(ring, dump_events, tail, head) : copy_whole(ring, tail, head);

	count_losses(ring, tail, head);
	note_fill(ring, dump_events);
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_SEQ_CST);
	return block;
}
