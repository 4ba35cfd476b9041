#include "common/symbols/jit_source.h"

#include "common/symbols/jit_lineage.h"
#include "format/bisect.h"

#define PINNED (UINT64_C(1) << 63)
#define NUMBER_SHIFT 32
#define GENERATION_SHIFT (NUMBER_SHIFT + JIT_CODE_COUNT_BITS)
#define RECENT_BITS 12

struct recent_pin {
	uint64_t address, pinned;
	uint64_t from, until;
};

struct jit_source {
	struct symbol_source source;
	struct jit_lineage dumps, maps;
	GHashTable *functions;	   /* by their struct jit_code, since lines of a map may share a start */
	struct recent_pin *recent; /* NULL while the dumps are empty */
	char *explanation;
};

static uint64_t pinned_start(size_t generation, uint32_t number)
{
	return PINNED | (uint64_t)generation << GENERATION_SHIFT | (uint64_t)number << NUMBER_SHIFT;
}

static void note_names(struct jit_source *self)
{
	self->source.naming = (struct naming){ NAMING_OK };
}

static void note_dumps_grew(struct jit_source *self)
{
	g_free(self->recent);
	self->recent = g_new0(struct recent_pin, 1 << RECENT_BITS);
	self->source.detail = DETAIL_LINES;
	note_names(self);
}

static uint64_t pin(struct symbol_source *source, uint64_t address, uint64_t time)
{
	struct jit_source *self = (struct jit_source *)source;
	struct recent_pin *recent;
	struct jit_match match;
	size_t generation;

	if (jit_lineage_catch_up(&self->dumps, time))
		note_dumps_grew(self);
	if (!self->recent || address & PINNED)
		return address;
	recent = &self->recent[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
	if (recent->address == address && recent->from <= time && time <= recent->until)
		return recent->pinned;
	match = jit_lineage_find(&self->dumps, address, time, &generation);
	*recent = (struct recent_pin){ address, address, match.from, match.until };
	if (match.code)
		recent->pinned = pinned_start(generation, match.code->number) + (address - match.code->start);
	return recent->pinned;
}

static const struct function *function_of(struct jit_source *self, const struct jit_code *code, uint64_t start)
{
	struct function *function = g_hash_table_lookup(self->functions, code);

	if (!function) {
		function = g_new(struct function, 1);
		*function = (struct function){ code->name, start, code->size };
		g_hash_table_insert(self->functions, (void *)code, function);
	}
	return function;
}

static const struct jit_line *find_line(const struct jit_code *code, uint32_t offset)
{
	size_t started = COUNT_LEADING(i, code->line_count, code->lines[i].offset <= offset);

	return code->line_count ? &code->lines[started - (started > 0)] : NULL;
}

/* NULL if no dump has the code of a pinned @offset. */
static const struct jit_code *pinned_code(const struct jit_source *self, uint64_t offset, const struct jit_file **file)
{
	size_t generation = (offset & ~PINNED) >> GENERATION_SHIFT;
	uint32_t number = offset >> NUMBER_SHIFT & ((1 << JIT_CODE_COUNT_BITS) - 1);

	if (generation >= self->dumps.count || number >= self->dumps.files[generation].codes->by_number->len)
		return NULL;
	*file = &self->dumps.files[generation];
	return g_ptr_array_index((*file)->codes->by_number, number);
}

static size_t lookup_pinned(struct jit_source *self, uint64_t offset, enum symbol_detail detail, struct frame *frame)
{
	const struct jit_file *file;
	const struct jit_code *code = pinned_code(self, offset, &file);
	const struct jit_line *line;

	if (!code)
		return 0;
	line = detail >= DETAIL_LINES ? find_line(code, offset) : NULL;
	*frame = (struct frame){ function_of(self, code, offset >> NUMBER_SHIFT << NUMBER_SHIFT),
				 line ? line->file : NULL, line ? line->line : 0 };
	return 1;
}

static size_t lookup(struct symbol_source *source, uint64_t offset, enum symbol_detail detail,
		     struct frame frames[static FRAMES_MAX])
{
	struct jit_source *self = (struct jit_source *)source;
	const struct jit_code *code;
	size_t generation;

	if (offset & PINNED)
		return lookup_pinned(self, offset, detail, frames);
	if (jit_lineage_refresh(&self->maps))
		note_names(self);
	code = jit_lineage_find(&self->maps, offset, 0, &generation).code;
	if (!code)
		return 0;
	frames[0] = (struct frame){ function_of(self, code, code->start) };
	return 1;
}

static void destroy(struct symbol_source *source)
{
	struct jit_source *self = (struct jit_source *)source;

	g_hash_table_destroy(self->functions);
	jit_lineage_deinit(&self->dumps);
	jit_lineage_deinit(&self->maps);
	g_free(self->recent);
	g_free(self->explanation);
	g_free(self);
}

struct symbol_source *jit_source_create(struct finder *finder, const struct object *object)
{
	static const struct symbol_source_ops ops = { .lookup = lookup, .pin = pin, .destroy = destroy };
	struct jit_source *self = g_new0(struct jit_source, 1);

	self->explanation = object->anchor ? g_strdup_printf("%s is missing or empty", object->anchor)
					   : g_strdup_printf("there is no jitdump or /tmp/perf-%u.map", object->pid);
	self->source = (struct symbol_source){ &ops, { NAMING_MISSING, self->explanation }, DETAIL_FUNCTION };
	self->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	jit_lineage_init(&self->dumps, finder, object, JIT_DUMP);
	jit_lineage_init(&self->maps, finder, object, JIT_PERF_MAP);
	if (jit_lineage_catch_up(&self->dumps, 0))
		note_dumps_grew(self);
	if (jit_lineage_refresh(&self->maps))
		note_names(self);
	return &self->source;
}

struct jit_text jit_source_text(struct symbol_source *source, const struct function *function)
{
	const struct jit_file *file;
	const struct jit_code *code =
		function->start & PINNED ? pinned_code((struct jit_source *)source, function->start, &file) : NULL;

	/* The function may be the recording's, and the dump that of a later process. */
	if (!code || code->size != function->size || !g_str_equal(code->name, function->linkage_name))
		return (struct jit_text){ 0 };
	return (struct jit_text){ jit_file_read_code(file, code), code->start, file->parser.elf_machine };
}
