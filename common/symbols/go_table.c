#include "common/symbols/go_table.h"

#include "format/bisect.h"

/* These are in the runtime's symtab.go. */
#define PCDATA_INLINE_INDEX 2
#define FUNCDATA_INLINE_TREE 3
#define MODULE_TEXT_WORD 22
#define MODULE_FUNCDATA_WORD(version) ((version) >= 20 ? 40 : 38)

static struct cursor cursor_from(const struct go_table *table, struct span span, uint64_t offset)
{
	struct cursor cursor = cursor_over(span.bytes, span.size, table->binary->swapped);

	cursor_take(&cursor, offset);
	return cursor;
}

static struct span span_from(const struct go_table *table, struct span span, uint64_t offset)
{
	struct cursor cursor = cursor_from(table, span, offset);

	return cursor_span(&cursor, cursor_left(&cursor));
}

static uint64_t read_word(const struct go_table *table, struct cursor *cursor)
{
	return table->word_size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* NULL unless a string starts there. */
static const char *string_at(const struct go_table *table, struct span strings, uint64_t offset)
{
	struct cursor cursor = cursor_from(table, strings, offset);
	const char *string = cursor_string(&cursor);

	return *string && (!offset || table->version < 16 || !string[-1]) ? string : NULL;
}

/* Some linkers leave a pointer of a position-independent program to its relocation. Either argument may be 0. */
static bool find_relocation(const struct go_table *table, uint64_t *vaddr, uint64_t *target)
{
	const struct section *section = binary_section(table->binary, ".rela.dyn");
	struct cursor cursor = cursor_from(table, section ? section->stored : (struct span){ 0 }, 0);

	while (cursor_left(&cursor) >= sizeof(Elf64_Rela)) {
		uint64_t place = cursor_u64(&cursor), info = cursor_u64(&cursor), addend = cursor_u64(&cursor);

		if (!ELF64_R_SYM(info) && (*vaddr ? place == *vaddr : addend == *target)) {
			*vaddr = place;
			*target = addend;
			return true;
		}
	}
	return false;
}

static uint64_t read_pointer(const struct go_table *table, uint64_t vaddr)
{
	struct cursor cursor = cursor_from(table, binary_bytes_at(table->binary, vaddr), 0);
	uint64_t target = read_word(table, &cursor);

	if (!target)
		find_relocation(table, &vaddr, &target);
	return target;
}

/* The runtime's moduledata, which starts with pointers to the table and to its names. 0 if it is not found. */
static uint64_t find_module(const struct go_table *table, uint64_t table_vaddr, uint64_t names_vaddr)
{
	static const char *const homes[] = { ".go.module", ".noptrdata", ".data" };
	uint64_t vaddr = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
		const struct section *section = binary_section(table->binary, homes[i]);
		struct cursor cursor = cursor_from(table, section ? section->stored : (struct span){ 0 }, 0);

		for (uint64_t at = 0; section && !cursor.overrun; at += table->word_size) {
			struct cursor next;

			if (read_word(table, &cursor) != table_vaddr)
				continue;
			next = cursor;
			if (read_word(table, &next) == names_vaddr)
				return section->header.sh_addr + at;
		}
	}
	return find_relocation(table, &vaddr, &table_vaddr) ? vaddr : 0;
}

static unsigned version_of(uint32_t magic)
{
	switch (magic) {
	case 0xfffffffb:
		return 2;
	case 0xfffffffa:
		return 16;
	case 0xfffffff0:
		return 18;
	case 0xfffffff1:
		return 20;
	default:
		return 0;
	}
}

static unsigned index_field_size(const struct go_table *table)
{
	return table->version >= 18 ? 4 : table->word_size;
}

static void read_first_form(struct go_table *table, struct span whole, struct cursor *header)
{
	table->functions = table->names = table->files = table->values = whole;
	table->index = span_from(table, whole, 8 + table->word_size);
	cursor_take(header, (2 * table->function_count + 1) * table->word_size);
	table->units = span_from(table, whole, cursor_u32(header));
}

static void read_later_form(struct go_table *table, struct span whole, uint64_t vaddr, struct cursor *header)
{
	uint64_t names_offset, module;

	read_word(table, header); /* the number of files */
	if (table->version >= 18)
		table->text_vaddr = read_word(table, header);
	names_offset = read_word(table, header);
	table->names = span_from(table, whole, names_offset);
	table->units = span_from(table, whole, read_word(table, header));
	table->files = span_from(table, whole, read_word(table, header));
	table->values = span_from(table, whole, read_word(table, header));
	table->index = table->functions = span_from(table, whole, read_word(table, header));
	if (table->version < 18 || !table->index.size || !(module = find_module(table, vaddr, vaddr + names_offset)))
		return;
	/* Since Go 1.26 the header no longer has it. */
	table->text_vaddr = read_pointer(table, module + MODULE_TEXT_WORD * table->word_size);
	table->funcdata_vaddr = read_pointer(table, module + MODULE_FUNCDATA_WORD(table->version) * table->word_size);
}

static bool read_header(struct go_table *table, const struct section *section, uint64_t offset)
{
	struct span whole = span_from(table, section->stored, offset);
	struct cursor header = cursor_from(table, whole, 0);

	*table = (struct go_table){ table->binary, version_of(cursor_u32(&header)) };
	if (!table->version || cursor_u16(&header))
		return false;
	table->instruction_size = cursor_u8(&header);
	table->word_size = cursor_u8(&header);
	if (table->word_size != (table->binary->is_64_bit ? 8 : 4) || table->instruction_size - 1 >= 4)
		return false;
	table->function_count = cursor_bound(&header, read_word(table, &header), 8);
	if (table->version < 16)
		read_first_form(table, whole, &header);
	else
		read_later_form(table, whole, section->header.sh_addr + offset, &header);
	return !header.overrun && table->function_count && (table->version < 18 || table->text_vaddr) &&
	       table->function_count <= table->index.size / 2 / index_field_size(table);
}

bool go_table_init(struct go_table *table, const struct binary *binary)
{
	const struct section *section = binary_section(binary, ".gopclntab");
	unsigned attempts = 0;

	*table = (struct go_table){ binary };
	if (section || (section = binary_section(binary, ".data.rel.ro.gopclntab")))
		return read_header(table, section, 0);
	/* A C linker merges the table of a position-independent program into other data. */
	section = binary_section(binary, ".data.rel.ro");
	if (!section || (!binary_section(binary, ".go.buildinfo") && !binary_section(binary, ".note.go.buildid")))
		return false;
	for (size_t offset = 0; offset < section->stored.size && attempts < 64; offset += 4) {
		struct cursor cursor = cursor_from(table, section->stored, offset);

		if (!version_of(cursor_u32(&cursor)) || cursor_u16(&cursor) || !cursor_u16(&cursor))
			continue;
		attempts++;
		if (read_header(table, section, offset))
			return true;
	}
	return false;
}

/* The index has an entry address and an offset for each function, and then the end of the last. */
static uint64_t index_field(const struct go_table *table, uint64_t number)
{
	struct cursor cursor = cursor_from(table, table->index, number * index_field_size(table));

	return table->version >= 18 ? cursor_u32(&cursor) : read_word(table, &cursor);
}

static uint64_t entry_of(const struct go_table *table, uint64_t function)
{
	return table->text_vaddr + index_field(table, 2 * function);
}

static uint64_t read_inline_tree(const struct go_table *table, struct cursor *funcdata)
{
	uint32_t offset;

	if (table->version < 18) {
		cursor_take(funcdata, (size_t)(funcdata->at - table->functions.bytes) % table->word_size);
		cursor_take(funcdata, FUNCDATA_INLINE_TREE * table->word_size);
		return read_word(table, funcdata);
	}
	cursor_take(funcdata, FUNCDATA_INLINE_TREE * sizeof(offset));
	offset = cursor_u32(funcdata);
	return offset == UINT32_MAX || !table->funcdata_vaddr ? 0 : table->funcdata_vaddr + offset;
}

static bool read_function(const struct go_table *table, uint64_t offset, struct go_function *function)
{
	struct cursor cursor = cursor_from(table, table->functions, offset), pcdata;
	uint32_t pcdata_count, funcdata_count;

	cursor_take(&cursor, index_field_size(table));
	function->name = string_at(table, table->names, cursor_u32(&cursor));
	cursor_u64(&cursor); /* the size of the arguments, and where deferred calls return */
	function->frame_sizes = cursor_u32(&cursor);
	function->file_numbers = cursor_u32(&cursor);
	function->line_numbers = cursor_u32(&cursor);
	if (cursor.overrun || !function->name)
		return false;
	if (table->version < 16)
		return true;
	pcdata_count = cursor_u32(&cursor);
	function->unit = cursor_u32(&cursor);
	cursor_take(&cursor, table->version >= 20 ? 5 : 1); /* its first line, and its id */
	function->flags = cursor_u8(&cursor);
	cursor_u8(&cursor);
	funcdata_count = cursor_u8(&cursor);
	pcdata = cursor_split(&cursor, pcdata_count * UINT64_C(4));
	cursor_take(&pcdata, PCDATA_INLINE_INDEX * 4);
	function->inline_indexes = cursor_u32(&pcdata);
	if (funcdata_count > FUNCDATA_INLINE_TREE)
		function->inline_tree_vaddr = read_inline_tree(table, &cursor);
	return true;
}

bool go_table_find(const struct go_table *table, uint64_t vaddr, struct go_function *function)
{
	size_t number = COUNT_LEADING(i, table->function_count - 1, entry_of(table, i + 1) <= vaddr);

	*function = (struct go_function){ .entry = entry_of(table, number), .end = entry_of(table, number + 1) };
	return function->entry <= vaddr && vaddr < function->end &&
	       read_function(table, index_field(table, 2 * number + 1), function);
}

struct go_value go_table_value(const struct go_table *table, const struct go_function *function, uint32_t values,
			       uint64_t vaddr)
{
	struct cursor cursor = cursor_from(table, table->values, values);
	uint64_t start = function->entry;
	uint32_t value = UINT32_MAX;

	for (bool first = true; values; first = false) {
		uint32_t change = cursor_varint(&cursor);
		uint64_t end = start + cursor_varint(&cursor) * table->instruction_size;

		if (cursor.overrun || (!change && !first))
			break;
		value += (change >> 1) ^ -(change & 1);
		if (vaddr < end)
			return (struct go_value){ (int32_t)value, start, end };
		start = end;
	}
	return (struct go_value){ -1, vaddr, vaddr + 1 };
}

const char *go_table_file(const struct go_table *table, const struct go_function *function, uint64_t vaddr)
{
	int32_t number = go_table_value(table, function, function->file_numbers, vaddr).value;
	struct cursor cursor = cursor_from(table, table->units, ((uint64_t)function->unit + number) * 4);
	uint32_t offset = cursor_u32(&cursor);

	return number < 0 || cursor.overrun ? NULL : string_at(table, table->files, offset);
}

const char *go_table_inlined(const struct go_table *table, const struct go_function *function, uint64_t *vaddr)
{
	int32_t index = go_table_value(table, function, function->inline_indexes, *vaddr).value;
	uint64_t at = table->version >= 20 ? index * UINT64_C(16) + 4 : index * UINT64_C(20) + 12, call;
	struct cursor cursor;
	const char *name;

	if (index < 0 || !function->inline_tree_vaddr)
		return NULL;
	cursor = cursor_from(table, binary_bytes_at(table->binary, function->inline_tree_vaddr), at);
	name = string_at(table, table->names, cursor_u32(&cursor));
	call = function->entry + cursor_u32(&cursor);
	/* A caller precedes what it calls. A tree that says otherwise is not where we took it to be. */
	if (cursor.overrun || !name || call >= function->end ||
	    go_table_value(table, function, function->inline_indexes, call).value >= index)
		return NULL;
	*vaddr = call;
	return name;
}
