#include "report/views/annotate/annotation.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "common/objects/module_layout.h"
#include "format/id_map.h"
#include "report/views/annotate/code.h"
#include "report/views/annotate/disassembler.h"
#include "report/views/annotate/sources.h"

#include <inttypes.h>

#define MNEMONIC_WIDTH 7
#define RAW_BYTES_WIDTH 24

struct annotator {
	struct annotation *annotation;
	const struct annotation_opts *opts;
	struct symbolizer *symbolizer;
	const struct object *object;
	const struct function *function;
	struct code code;
	struct sources *sources;
	struct id_map hits;	  /* distance into the function -> struct weight */
	GHashTable *line_weights; /* "line:path" -> struct weight */
	GPtrArray *weight_of_row; /* for each row so far, that of its source line; NULL for an instruction */
	struct weight *current_line;
};

/* Several recordings may know one binary by different paths. */
static bool is_same_code(const struct object *a, const struct object *b)
{
	return a == b ||
	       (a->kind == OBJECT_FILE && b->kind == OBJECT_FILE && build_id_equal(&a->build_id, &b->build_id));
}

static void collect_hits(struct annotator *annotator, const struct profile *profile, uint32_t event)
{
	for (size_t i = 0; i < profile->rows->len; i++) {
		const struct row *row = &g_array_index(profile->rows, struct row, i);
		const struct located *ip = locations_at(profile->locations, row->ip);
		uint64_t distance = ip->offset - annotator->function->start;
		struct weight *hit;

		if (row->event != event || distance >= annotator->function->size ||
		    !is_same_code(ip->object, annotator->object))
			continue;
		hit = id_map_get(&annotator->hits, distance);
		if (!hit) {
			hit = g_new0(struct weight, 1);
			id_map_set(&annotator->hits, distance, hit);
		}
		weight_add(hit, (struct weight){ row->samples, row->period });
	}
}

static void add_row(struct annotator *annotator, struct annotation_line line, struct weight *line_weight)
{
	g_array_append_val(annotator->annotation->lines, line);
	g_ptr_array_add(annotator->weight_of_row, line_weight);
}

static char *place_of(const struct frame *frame)
{
	g_autofree char *name = g_path_get_basename(frame->file);
	g_autofree char *place = g_strdup_printf("%s:%" PRIu32, name, frame->line);

	return escape_name(place);
}

/* Add a row for the source line of the instruction at @offset, unless the one before had the same. */
static void follow_source(struct annotator *annotator, uint64_t offset)
{
	struct frame frames[FRAMES_MAX];
	size_t count = symbolizer_lookup(annotator->symbolizer, (struct location){ annotator->object, offset },
					 DETAIL_LINES, frames);
	struct annotation_line line = { .kind = ANNOTATION_SOURCE };
	g_autofree char *key = NULL;
	struct weight *weight;

	if (!count || !frames[0].file || !frames[0].line) {
		annotator->current_line = NULL;
		return;
	}
	key = g_strdup_printf("%" PRIu32 ":%s", frames[0].line, frames[0].file);
	weight = g_hash_table_lookup(annotator->line_weights, key);
	if (weight && weight == annotator->current_line)
		return;
	line.repeated = weight;
	if (!weight) {
		weight = g_new0(struct weight, 1);
		g_hash_table_insert(annotator->line_weights, g_steal_pointer(&key), weight);
	}
	line.text = sources_line(annotator->sources, frames[0].file, frames[0].line);
	line.place = place_of(&frames[0]);
	add_row(annotator, line, weight);
	annotator->current_line = weight;
}

static void append_target(const struct annotator *annotator, GString *text, uint64_t vaddr)
{
	uint64_t offset = annotator->function->start + (vaddr - annotator->code.vaddr);
	struct frame frames[FRAMES_MAX];

	if (annotator->object->kind == OBJECT_FILE && !binary_vaddr_to_offset(annotator->code.binary, vaddr, &offset))
		return;
	/* Offsets into JIT code say nothing of where one function lies from the next. */
	if (annotator->object->kind == OBJECT_JIT && offset - annotator->function->start >= annotator->function->size)
		return;
	if (!symbolizer_lookup(annotator->symbolizer, (struct location){ annotator->object, offset }, DETAIL_FUNCTION,
			       frames))
		return;
	g_string_append_printf(text, " <%s", symbolizer_name(annotator->symbolizer, frames[0].function));
	if (offset != frames[0].function->start)
		g_string_append_printf(text, "+%#" PRIx64, offset - frames[0].function->start);
	text_char(text, '>');
}

static char *instruction_text(const struct annotator *annotator, const struct instruction *instruction,
			      const uint8_t *bytes, uint64_t offset)
{
	g_autofree char *reference = NULL;
	GString *text = g_string_new(NULL);

	for (size_t i = 0; annotator->opts->raw_bytes && i < instruction->size; i++)
		g_string_append_printf(text, "%02x ", bytes[i]);
	if (annotator->opts->raw_bytes)
		text_repeat(text, ' ', RAW_BYTES_WIDTH - (ptrdiff_t)text->len);
	text_padded(text, instruction->mnemonic, instruction->operands[0] ? -MNEMONIC_WIDTH : 0);
	if (instruction->operands[0])
		g_string_append_printf(text, " %s", instruction->operands);
	if (annotator->object->kind == OBJECT_MODULE)
		reference = module_reference_at(annotator->code.binary, annotator->object, offset, instruction->size);
	if (reference) {
		text_string(text, " <");
		escape_append(text, reference, strlen(reference));
		text_char(text, '>');
	} else if (instruction->has_target) {
		append_target(annotator, text, instruction->target_vaddr);
	}
	return g_string_free(text, FALSE);
}

static void add_instruction(struct annotator *annotator, const struct instruction *instruction, const uint8_t *bytes,
			    uint64_t distance)
{
	uint64_t offset = annotator->function->start + distance;
	struct weight weight = { 0 };

	if (!annotator->opts->no_source)
		follow_source(annotator, offset);
	for (size_t i = 0; i < instruction->size; i++) {
		const struct weight *hit = id_map_get(&annotator->hits, distance + i);

		if (hit)
			weight_add(&weight, *hit);
	}
	if (annotator->current_line)
		weight_add(annotator->current_line, weight);
	annotator->annotation->samples += weight.samples;
	annotator->annotation->period += weight.period;
	add_row(annotator,
		(struct annotation_line){ .kind = ANNOTATION_INSTRUCTION,
					  .text = instruction_text(annotator, instruction, bytes, offset),
					  .samples = weight.samples,
					  .period = weight.period,
					  .vaddr = annotator->code.vaddr + distance,
					  .target_vaddr = instruction->has_target ? instruction->target_vaddr : 0 },
		NULL);
}

static void add_rows(struct annotator *annotator, struct disassembler *disassembler)
{
	size_t size;
	const uint8_t *bytes = g_bytes_get_data(annotator->code.bytes, &size);

	for (size_t at = 0; at < size;) {
		struct instruction instruction = disassembler_decode(
			disassembler, (struct span){ bytes + at, size - at }, annotator->code.vaddr + at);

		add_instruction(annotator, &instruction, bytes + at, at);
		at += instruction.size;
	}
	for (size_t i = 0; i < annotator->weight_of_row->len; i++) {
		struct annotation_line *line = &g_array_index(annotator->annotation->lines, struct annotation_line, i);
		const struct weight *weight = g_ptr_array_index(annotator->weight_of_row, i);

		if (weight) {
			line->samples = weight->samples;
			line->period = weight->period;
		}
	}
}

static void annotator_deinit(struct annotator *annotator)
{
	id_map_deinit_full(&annotator->hits, g_free);
	g_hash_table_unref(annotator->line_weights);
	g_ptr_array_unref(annotator->weight_of_row);
	sources_destroy(annotator->sources);
	g_bytes_unref(annotator->code.bytes);
}

struct annotation *annotation_create(const struct profile *profile, uint32_t event, const struct object *object,
				     const struct function *function, const struct annotation_opts *opts,
				     GError **error)
{
	const struct inputs *inputs = profile->inputs;
	__attribute__((cleanup(annotator_deinit))) struct annotator annotator = {
		.opts = opts,
		.symbolizer = inputs->symbolizer,
		.object = object,
		.function = function,
		.line_weights = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.weight_of_row = g_ptr_array_new(),
	};
	OWNED(disassembler) disassembler = NULL;
	struct annotation *annotation;

	if (code_load(&annotator.code, inputs, object, function, error))
		disassembler = disassembler_create(annotator.code.machine, opts->intel_syntax, error);
	if (!disassembler)
		return NULL;
	annotation = annotator.annotation = g_new0(struct annotation, 1);
	annotation->lines = g_array_new(FALSE, FALSE, sizeof(struct annotation_line));
	annotation->notes = g_ptr_array_new_with_free_func(g_free);
	annotator.sources = sources_create(opts, inputs->opts->finder.symfs, annotator.code.binary, annotation->notes);
	collect_hits(&annotator, profile, event);
	add_rows(&annotator, disassembler);
	if (!opts->no_source && !g_hash_table_size(annotator.line_weights))
		g_ptr_array_add(annotation->notes,
				g_strdup("there is no line information: build with -g, or install the debug file"));
	return annotation;
}

void annotation_destroy(struct annotation *annotation)
{
	if (!annotation)
		return;
	for (size_t i = 0; i < annotation->lines->len; i++) {
		g_free(g_array_index(annotation->lines, struct annotation_line, i).text);
		g_free(g_array_index(annotation->lines, struct annotation_line, i).place);
	}
	g_array_unref(annotation->lines);
	g_ptr_array_unref(annotation->notes);
	g_free(annotation);
}
