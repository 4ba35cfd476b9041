#include "common/unwind/rule_reader.h"

#include "common/objects/debug_info.h"
#include "common/objects/eh_frame_index.h"
#include "common/unwind/bare_code.h"
#include "common/unwind/cfi.h"
#include "common/unwind/go_rules.h"
#include "common/unwind/jit_rules.h"

/* An entry point without tables is a few instructions that call a function with them. */
#define ENTRY_CODE_MAX 128

/** What one object has to unwind by. */
struct tables {
	GMutex lock;
	bool loaded, debug_frame_loaded;
	const struct binary *binary;
	const struct architecture *arch;
	bool has_go;
	struct go_table go;
	struct debug_info *eh_frame_owner;
	Dwarf_CFI *eh_frame;
	struct eh_frame_index index;
	struct debug_info *debug_frame;
	struct jit_lineage *dumps;
};

struct rule_reader {
	struct finder *finder;
	GMutex lock;
	GHashTable *tables; /* by object */
};

static void tables_destroy(void *data)
{
	struct tables *tables = data;

	if (tables->dumps)
		jit_lineage_deinit(tables->dumps);
	g_free(tables->dumps);
	debug_info_destroy(tables->debug_frame);
	debug_info_destroy(tables->eh_frame_owner);
	g_mutex_clear(&tables->lock);
	g_free(tables);
}

struct rule_reader *rule_reader_create(struct finder *finder)
{
	struct rule_reader *reader = g_new0(struct rule_reader, 1);

	reader->finder = finder;
	g_mutex_init(&reader->lock);
	reader->tables = g_hash_table_new_full(NULL, NULL, NULL, tables_destroy);
	return reader;
}

void rule_reader_destroy(struct rule_reader *reader)
{
	if (!reader)
		return;
	g_hash_table_destroy(reader->tables);
	g_mutex_clear(&reader->lock);
	g_free(reader);
}

static struct tables *find_tables(struct rule_reader *reader, const struct object *object)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
	struct tables *tables = g_hash_table_lookup(reader->tables, object);

	if (!tables) {
		tables = g_new0(struct tables, 1);
		g_mutex_init(&tables->lock);
		g_hash_table_insert(reader->tables, (void *)object, tables);
	}
	return tables;
}

static void load_tables(struct tables *tables, const struct binary *binary)
{
	tables->loaded = true;
	tables->binary = binary;
	tables->arch = binary ? architecture_of_elf(binary->machine) : NULL;
	if (!tables->arch)
		return;
	tables->has_go = go_table_init(&tables->go, binary);
	tables->eh_frame_owner = debug_info_create_eh_frame(binary);
	tables->eh_frame = debug_info_cfi(tables->eh_frame_owner);
	tables->index = eh_frame_index_of(binary);
}

/* Looked for only once .eh_frame has failed, since it may be in another file, or on a server. */
static Dwarf_CFI *find_debug_frame(struct tables *tables, struct finder *finder, const struct object *object)
{
	if (!tables->debug_frame_loaded) {
		const struct binary *separate;

		tables->debug_frame_loaded = true;
		tables->debug_frame = debug_info_create(tables->binary, DEBUG_FRAMES);
		if (!tables->debug_frame && (separate = finder_debug_file(finder, object)))
			tables->debug_frame = debug_info_create(separate, DEBUG_FRAMES);
	}
	return debug_info_cfi(tables->debug_frame);
}

/* The dynamic loader's, or that of a program whose start-up code has no tables. */
static bool is_entry_code(const struct tables *tables, uint64_t vaddr)
{
	const struct binary *binary = tables->binary;
	const struct section *text = binary_section(binary, ".text");

	if (!binary->entry_vaddr || vaddr - binary->entry_vaddr >= ENTRY_CODE_MAX)
		return false;
	/* Old linkers give a library the start of its code as an entry point. */
	if (text && text->header.sh_addr == binary->entry_vaddr && binary->type == ET_DYN &&
	    !binary_section(binary, ".interp"))
		return false;
	for (uint64_t at = binary->entry_vaddr; at < vaddr; at += 4)
		if (cfi_covers(tables->eh_frame, at))
			return false;
	return true;
}

/* A handler returns to the very start of its trampoline, and some tables leave out the byte before that. */
static bool compile_next_if_signal_frame(const struct tables *tables, uint64_t vaddr, struct unwind_rule *rule)
{
	struct rule_answer next;

	if (!cfi_compile(tables->eh_frame, tables->arch, vaddr + 1, &next) || !(next.rule.flags & RULE_SIGNAL_FRAME))
		return false;
	*rule = next.rule;
	return true;
}

static void compile_file_rule(struct tables *tables, struct finder *finder, const struct object *object, uint64_t vaddr,
			      struct rule_answer *answer)
{
	/* Go returns from a signal to the start of a function, so the address before it is another's. */
	if (tables->has_go && !bare_code_is_signal_return(tables->binary, vaddr) &&
	    go_rule_compile(&tables->go, tables->arch, vaddr, answer))
		return;
	if (cfi_compile(tables->eh_frame, tables->arch, vaddr, answer)) {
		answer->function = eh_frame_index_find(&tables->index, vaddr);
		return;
	}
	if (!tables->has_go && cfi_compile(find_debug_frame(tables, finder, object), tables->arch, vaddr, answer))
		return;
	answer->start = vaddr;
	answer->end = vaddr + 1;
	if (is_entry_code(tables, vaddr))
		answer->rule.kind = RULE_ROOT;
	else if (!compile_next_if_signal_frame(tables, vaddr, &answer->rule))
		bare_code_rule(tables->binary, tables->arch, vaddr, &answer->rule);
}

static void answer_for_file(struct rule_reader *reader, struct location location, struct rule_answer *answer)
{
	struct tables *tables = find_tables(reader, location.object);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tables->lock);
	uint64_t vaddr;

	if (!tables->loaded)
		load_tables(tables, finder_binary(reader->finder, location.object));
	if (!tables->binary)
		answer->rule.kind = RULE_BINARY_MISSING;
	if (!tables->arch)
		return;
	if (!binary_offset_to_vaddr(tables->binary, location.offset, &vaddr)) {
		answer->end = 0;
		return;
	}
	compile_file_rule(tables, reader->finder, location.object, vaddr, answer);
	if (answer->function)
		answer->function += location.offset - vaddr;
	answer->start += location.offset - vaddr;
	answer->end += location.offset - vaddr;
}

static void answer_for_jit(struct rule_reader *reader, const struct rule_question *question, struct rule_answer *answer)
{
	struct tables *tables = find_tables(reader, question->location.object);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tables->lock);

	if (!tables->dumps) {
		tables->dumps = g_new(struct jit_lineage, 1);
		jit_lineage_init(tables->dumps, reader->finder, question->location.object, JIT_DUMP);
	}
	jit_rule_compile(tables->dumps, question->location.offset, question->time, answer);
}

bool rule_reader_answer(void *context, const struct rule_question *question, struct rule_answer *answer)
{
	enum object_kind kind = question->location.object->kind;

	rule_answer_init(answer, RULE_NO_DATA);
	if (kind == OBJECT_FILE || kind == OBJECT_VDSO)
		answer_for_file(context, question->location, answer);
	else if (kind == OBJECT_JIT)
		answer_for_jit(context, question, answer);
	return true;
}
