#include "report/views/check/frame_pointers.h"

#include "common/unwind/rule_reader.h"

#define PROBES_PER_OBJECT 64

enum frame_verdict {
	FRAME_NOT_ASKED,
	FRAME_UNKNOWN,
	FRAME_HAS_RECORD,
	FRAME_EMPTY, /* no more than a prologue has pushed, as in a leaf, however it was compiled */
	FRAME_LACKS_RECORD
};

struct frame_pointer_judge {
	struct inputs *inputs;
	const struct locations *locations;
	uint8_t *frames;  /* enum frame_verdict, by location */
	uint8_t *objects; /* the usual one in each object, by id */
};

struct frame_pointer_judge *frame_pointer_judge_create(struct inputs *inputs, const struct locations *locations)
{
	struct frame_pointer_judge judge = { inputs, locations, g_new0(uint8_t, locations_count(locations)),
					     g_new0(uint8_t, object_table_count(inputs->objects)) };

	return g_memdup2(&judge, sizeof(judge));
}

void frame_pointer_judge_destroy(struct frame_pointer_judge *judge)
{
	g_free(judge->frames);
	g_free(judge->objects);
	g_free(judge);
}

static enum frame_verdict judge_place(const struct frame_pointer_judge *judge, struct location location)
{
	const struct binary *binary = finder_binary(judge->inputs->finder, location.object);
	const struct architecture *arch = binary ? architecture_of_elf(binary->machine) : NULL;
	struct rule_answer answer;
	const struct unwind_rule *rule = &answer.rule;
	int32_t pushed;

	if (!arch || !rule_reader_answer(judge->inputs->rules, &(struct rule_question){ location }, &answer) ||
	    rule->kind != RULE_STEP || rule->flags & (RULE_SIGNAL_FRAME | RULE_IF_EXACT))
		return FRAME_UNKNOWN;
	if (rule->flags & RULE_FRAME_RECORD)
		return FRAME_HAS_RECORD;
	pushed = arch->word_size * (rule_find_saved(rule, arch->fp) ? 2 : 1);
	return rule->frame_address.offset <= pushed ? FRAME_EMPTY : FRAME_LACKS_RECORD;
}

static enum frame_verdict judge_frame(struct frame_pointer_judge *judge, location_id id)
{
	const struct located *located = locations_at(judge->locations, id);

	if (judge->frames[id] == FRAME_NOT_ASKED)
		judge->frames[id] = located->object->kind == OBJECT_FILE ? judge_place(judge, located_location(located))
									 : FRAME_UNKNOWN;
	return judge->frames[id];
}

/* How the object was compiled, from places spread over its code. */
static enum frame_verdict judge_object(struct frame_pointer_judge *judge, const struct object *object)
{
	const struct section *text;
	int balance = 0;

	if (judge->objects[object->id] != FRAME_NOT_ASKED)
		return judge->objects[object->id];
	text = binary_section(finder_binary(judge->inputs->finder, object), ".text");
	for (uint64_t i = 0; text && i < PROBES_PER_OBJECT; i++) {
		uint64_t offset = text->header.sh_offset + text->header.sh_size / PROBES_PER_OBJECT * i;
		enum frame_verdict verdict = judge_place(judge, (struct location){ object, offset });

		balance += (verdict == FRAME_HAS_RECORD) - (verdict == FRAME_LACKS_RECORD);
	}
	return judge->objects[object->id] = balance > 0 ? FRAME_HAS_RECORD : FRAME_LACKS_RECORD;
}

/* Every chain ends in the C library's start-up code, and loses nothing of interest there. */
static bool is_start_up_code(const struct frame_pointer_judge *judge, const struct located *located)
{
	static const char *const names[] = { "__libc_start_call_main", "__libc_start_main", "start_thread", NULL };
	struct frame frames[FRAMES_MAX];
	size_t count = symbolizer_lookup(judge->inputs->symbolizer, located_location(located), DETAIL_FUNCTION, frames);

	if (!count)
		return g_str_has_prefix(located->object->name, "libc.") ||
		       g_str_has_prefix(located->object->name, "libc-");
	for (const char *const *name = names; *name; name++)
		if (g_str_has_prefix(frames[count - 1].function->linkage_name, *name))
			return true;
	return false;
}

const struct object *find_chain_breaker(struct frame_pointer_judge *judge, struct stack stack)
{
	bool leaf = true;

	for (uint32_t i = 0; i < stack.depth; i++) {
		const struct located *located = locations_at(judge->locations, stack.frames[i]);
		enum frame_verdict verdict;

		if (located->mode != MODE_USER)
			continue;
		verdict = judge_frame(judge, stack.frames[i]);
		if (verdict == FRAME_EMPTY || verdict == FRAME_LACKS_RECORD) {
			if (!leaf)
				return is_start_up_code(judge, located) ? NULL : located->object;
			if (judge_object(judge, located->object) == FRAME_LACKS_RECORD)
				return located->object;
		}
		leaf = false;
	}
	return NULL;
}
