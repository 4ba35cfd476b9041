#include "common/machine/address_space.h"

/* What lies in front of the mappings. */
struct shared {
	size_t users;
	struct mapping mappings[];
};

static struct shared *shared_of(const struct address_space *space)
{
	return (struct shared *)((char *)space->mappings - offsetof(struct shared, mappings));
}

void address_space_deinit(struct address_space *space)
{
	if (space->mappings && --shared_of(space)->users == 0)
		g_free(shared_of(space));
	*space = (struct address_space){ 0 };
}

void address_space_inherit(struct address_space *space, const struct address_space *parent)
{
	*space = *parent;
	if (space->mappings)
		shared_of(space)->users++;
}

/* Make the mappings this space's own, with room for @count. */
static void reserve(struct address_space *space, uint32_t count)
{
	if (space->mappings && shared_of(space)->users == 1 && count <= space->capacity)
		return;

	struct address_space own = { .count = space->count, .capacity = count + count / 2 + 8 };
	struct shared *shared = g_malloc(sizeof(*shared) + own.capacity * sizeof(struct mapping));

	shared->users = 1;
	own.mappings = shared->mappings;
	if (space->mappings)
		memcpy(own.mappings, space->mappings, space->count * sizeof(struct mapping));
	address_space_deinit(space);
	*space = own;
}

/* The index of the first mapping that ends after @runtime_addr. */
static uint32_t first_after(const struct address_space *space, uint64_t runtime_addr)
{
	uint32_t low = 0;

	for (uint32_t left = space->count; left;) {
		uint32_t half = left / 2;
		bool below = space->mappings[low + half].end <= runtime_addr;

		low += below ? left - half : 0;
		left = half;
	}
	return low;
}

/* Put @mapping, or nothing if it is NULL, in the place of [start, end). */
static void replace(struct address_space *space, uint64_t start, uint64_t end, const struct mapping *mapping)
{
	uint32_t first = first_after(space, start), last = first, count = 0;
	struct mapping pieces[3];

	while (last < space->count && space->mappings[last].start < end)
		last++;
	if (start >= end || (first == last && !mapping))
		return;
	if (first < last && space->mappings[first].start < start) {
		pieces[count] = space->mappings[first];
		pieces[count++].end = start;
	}
	if (mapping)
		pieces[count++] = *mapping;
	if (first < last && space->mappings[last - 1].end > end) {
		pieces[count] = space->mappings[last - 1];
		pieces[count].start_offset += end - pieces[count].start;
		pieces[count++].start = end;
	}
	reserve(space, space->count + 2);
	memmove(space->mappings + first + count, space->mappings + last, (space->count - last) * sizeof(*pieces));
	memcpy(space->mappings + first, pieces, count * sizeof(*pieces));
	space->count += count - (last - first);
}

void address_space_add(struct address_space *space, const struct mapping *mapping)
{
	replace(space, mapping->start, mapping->end, mapping);
}

void address_space_remove(struct address_space *space, uint64_t start, uint64_t end)
{
	replace(space, start, end, NULL);
}

const struct mapping *address_space_search(struct address_space *space, uint64_t runtime_addr)
{
	uint32_t index = first_after(space, runtime_addr);

	if (index == space->count || space->mappings[index].start > runtime_addr)
		return NULL;
	space->last_found = index;
	return &space->mappings[index];
}
