#include "record/probe/markers.h"

#include "format/put.h"

#define NOTE_TYPE_MARKER 3

static uint64_t take_address(struct cursor *cursor, const struct binary *binary)
{
	return binary->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

static void add_marker(GArray *sites, const struct probe_image *image, struct cursor note)
{
	const struct section *base = binary_section(image->binary, ".stapsdt.base");
	struct site site = { .address = take_address(&note, image->binary) };
	uint64_t linked_base = take_address(&note, image->binary);
	/* Prelinking moves the code and leaves the notes as they are. */
	uint64_t shift = base && linked_base ? base->header.sh_addr - linked_base : 0;

	site.semaphore = take_address(&note, image->binary);
	site.provider = cursor_string(&note);

	const char *name = cursor_string(&note);

	site.operands = cursor_string(&note);
	site.address += shift;
	site.semaphore += site.semaphore ? shift : 0;

	const struct section *section = probe_image_section(image, site.address);

	if (note.overrun || !section || !(section->header.sh_flags & SHF_EXECINSTR))
		return;
	site.symbol = probe_image_function(image, site.address);
	site.name = g_strdup(name);
	g_array_append_val(sites, site);
}

void marker_sites_add(GArray *sites, const struct probe_image *image)
{
	const struct section *section = image->binary ? binary_section(image->binary, ".note.stapsdt") : NULL;

	if (!section || image->kind != IMAGE_PROGRAM)
		return;

	struct cursor notes = cursor_over(section->stored.bytes, section->stored.size, image->binary->swapped);

	while (cursor_left(&notes)) {
		uint32_t owner_size = cursor_u32(&notes), size = cursor_u32(&notes), type = cursor_u32(&notes);
		struct cursor owner = cursor_split(&notes, round_up(owner_size, 4));
		struct cursor note = cursor_split(&notes, round_up(size, 4));

		if (type == NOTE_TYPE_MARKER && g_str_equal(cursor_string(&owner), "stapsdt"))
			add_marker(sites, image, note);
	}
}
