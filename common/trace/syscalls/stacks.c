#include "common/trace/syscalls/stacks.h"

#include "common/cli/text.h"
#include "common/machine/machine.h"
#include "common/objects/path_text.h"
#include "format/chain.h"

#include <inttypes.h>

#define INDENT 39

struct stacks {
	struct machine *machine;
	struct symbolizer *symbolizer;
	unsigned max_frames;
	GArray *texts_by_object; /* struct id_map, from an offset to its line */
	GStringChunk *texts;
};

struct stacks *stacks_create(const struct header *header, struct object_table *objects, struct symbolizer *symbolizer,
			     unsigned max_frames)
{
	struct stacks *stacks = g_new(struct stacks, 1);

	*stacks = (struct stacks){ machine_create(objects, header), symbolizer, max_frames ?: UINT_MAX,
				   g_array_new(FALSE, TRUE, sizeof(struct id_map)), g_string_chunk_new(4096) };
	g_array_set_clear_func(stacks->texts_by_object, (GDestroyNotify)id_map_deinit);
	return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
	if (!stacks)
		return;
	machine_destroy(stacks->machine);
	g_array_unref(stacks->texts_by_object);
	g_string_chunk_free(stacks->texts);
	g_free(stacks);
}

void stacks_apply(struct stacks *stacks, const struct record *record)
{
	machine_apply(stacks->machine, record);
}

static char *describe(struct stacks *stacks, struct location location)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct frame frames[FRAMES_MAX];

	text_repeat(line, ' ', INDENT);
	if (symbolizer_lookup(stacks->symbolizer, location, DETAIL_FUNCTION, frames))
		text_string(line, symbolizer_name(stacks->symbolizer, frames[0].function));
	else
		g_string_append_printf(line, "[0x%" PRIx64 "]", location.offset);
	text_string(line, " (");
	object_path_describe(line, location.object);
	text_string(line, ")\n");
	return g_string_chunk_insert(stacks->texts, line->str);
}

static const char *line_of(struct stacks *stacks, struct location location)
{
	if (location.object->id >= stacks->texts_by_object->len)
		g_array_set_size(stacks->texts_by_object, location.object->id + 1);

	struct id_map *texts = &g_array_index(stacks->texts_by_object, struct id_map, location.object->id);
	char *line = id_map_get(texts, location.offset);

	if (!line) {
		line = describe(stacks, location);
		id_map_set(texts, location.offset, line);
	}
	return line;
}

void stacks_print(struct stacks *stacks, const struct sample *sample, GString *out)
{
	const struct thread *thread = machine_thread(stacks->machine, sample->pid, sample->tid);
	struct chain_walk walk = chain_walk(sample->chain);
	struct chain_frame frame;

	for (unsigned shown = 0; chain_next(&walk, &frame);) {
		if (frame.mode != MODE_USER)
			continue;
		if (shown++ == stacks->max_frames)
			return;

		struct location location =
			machine_locate(stacks->machine, thread, MODE_USER, chain_lookup_addr(&frame));

		if (location.object->kind == OBJECT_JIT)
			location = symbolizer_pin(stacks->symbolizer, location, sample->time);
		text_string(out, line_of(stacks, location));
	}
	if (walk.cut) {
		text_repeat(out, ' ', INDENT);
		text_string(out, "[cut]\n");
	}
}
