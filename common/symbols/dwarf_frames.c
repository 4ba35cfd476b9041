#include "common/symbols/dwarf_frames.h"

#include "common/symbols/dwarf_links.h"
#include "common/symbols/dwarf_unit.h"
#include "common/symbols/split_dwarf.h"

#include <dwarf.h>

struct unit {
	Dwarf_Off offset;	      /* of its root entry */
	Dwarf_Die root;		      /* the skeleton's, if it is split; that has the lines */
	struct dwarf_unit *functions; /* NULL until it is hit */
};

struct dwarf_frames {
	struct finder *finder; /* NULL over a caller's handle */
	const struct object *object;
	struct function_pool *pool;
	const char *lack;

	enum symbol_detail opened; /* what the handle can serve; DETAIL_FUNCTION before it is open */
	struct debug_info *info, *shared_info;
	Dwarf *dwarf;
	struct split_dwarf *split;
	GArray *units; /* struct unit */
	struct range_index unit_ranges;
	GHashTable *unit_numbers; /* offset -> index + 1 */
	bool units_listed, units_scanned;
	GHashTable *paths;   /* libdw's string -> the pool's */
	GHashTable *inlined; /* libdw's string -> function */
};

static struct dwarf_frames *allocate(struct function_pool *pool)
{
	struct dwarf_frames *index = g_new0(struct dwarf_frames, 1);

	index->pool = pool;
	index->units = g_array_new(FALSE, FALSE, sizeof(struct unit));
	index->unit_numbers = g_hash_table_new(NULL, NULL);
	index->paths = g_hash_table_new(NULL, NULL);
	index->inlined = g_hash_table_new(NULL, NULL);
	return index;
}

struct dwarf_frames *dwarf_frames_create(struct finder *finder, const struct object *object, struct function_pool *pool)
{
	const struct binary *debug = finder_debug_file(finder, object);
	struct dwarf_frames *index;

	if (!debug || !binary_has_dwarf(debug))
		return NULL;
	index = allocate(pool);
	index->finder = finder;
	index->object = object;
	return index;
}

struct dwarf_frames *dwarf_frames_over(Dwarf *dwarf, struct function_pool *pool)
{
	struct dwarf_frames *index = allocate(pool);

	index->dwarf = dwarf;
	index->opened = DETAIL_LINES;
	return index;
}

static void close_dwarf(struct dwarf_frames *index)
{
	for (size_t i = 0; i < index->units->len; i++)
		dwarf_unit_destroy(g_array_index(index->units, struct unit, i).functions);
	g_array_set_size(index->units, 0);
	range_index_deinit(&index->unit_ranges);
	g_hash_table_remove_all(index->unit_numbers);
	g_hash_table_remove_all(index->paths);
	g_hash_table_remove_all(index->inlined);
	g_clear_pointer(&index->split, split_dwarf_destroy);
	g_clear_pointer(&index->info, debug_info_destroy);
	g_clear_pointer(&index->shared_info, debug_info_destroy);
	index->dwarf = NULL;
	index->units_listed = index->units_scanned = false;
}

void dwarf_frames_destroy(struct dwarf_frames *index)
{
	if (!index)
		return;
	close_dwarf(index);
	g_array_unref(index->units);
	g_hash_table_unref(index->unit_numbers);
	g_hash_table_unref(index->paths);
	g_hash_table_unref(index->inlined);
	g_free(index);
}

static void note_lack(struct dwarf_frames *index, const char *what, const char *path)
{
	g_autofree char *text = index->lack ? NULL : g_strdup_printf("%s %s", what, path);

	if (text)
		index->lack = function_pool_string(index->pool, text);
}

const char *dwarf_frames_lack(const struct dwarf_frames *index)
{
	return index ? index->lack : NULL;
}

/* Line tables are left compressed until lines are wanted, and the rare caller who wants them later starts afresh. */
static void open_dwarf(struct dwarf_frames *index, enum symbol_detail detail)
{
	const struct binary *debug = finder_debug_file(index->finder, index->object);
	const struct binary *shared = finder_shared_debug_file(index->finder, index->object);

	close_dwarf(index);
	index->opened = detail;
	index->info = debug_info_create(debug, detail == DETAIL_LINES ? DEBUG_UNITS | DEBUG_LINES : DEBUG_UNITS);
	if (!index->info || !debug_info_section(index->info, ".debug_info").size) {
		note_lack(index, "the DWARF is damaged in", debug->path);
		return;
	}
	index->dwarf = debug_info_dwarf(index->info);
	index->split = split_dwarf_create(index->finder, index->object, index->info);
	index->shared_info = shared ? debug_info_create(shared, DEBUG_UNITS) : NULL;
	if (index->shared_info)
		dwarf_setalt(index->dwarf, debug_info_dwarf(index->shared_info));
	else if (binary_section(debug, ".gnu_debugaltlink") || binary_section(debug, ".debug_sup"))
		note_lack(index, "no dwz file was found for", debug->path);
}

static uint32_t add_unit(struct dwarf_frames *index, Dwarf_Off offset)
{
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(index->unit_numbers, GSIZE_TO_POINTER(offset)));
	struct unit unit = { .offset = offset };

	if (number)
		return number - 1;
	g_array_append_val(index->units, unit);
	g_hash_table_insert(index->unit_numbers, GSIZE_TO_POINTER(offset), GUINT_TO_POINTER(index->units->len));
	return index->units->len - 1;
}

/* From .debug_aranges, which spares a visit to every unit. */
static void list_units(struct dwarf_frames *index)
{
	Dwarf_Aranges *ranges;
	size_t count;

	index->units_listed = true;
	if (dwarf_getaranges(index->dwarf, &ranges, &count) != 0)
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;

		if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &offset) == 0 && start)
			range_index_add(&index->unit_ranges, start, start + size, add_unit(index, offset));
	}
	range_index_finish(&index->unit_ranges);
}

/* clang writes no .debug_aranges, and a program may mix its units with those of gcc. */
static void scan_unlisted_units(struct dwarf_frames *index)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;

	index->units_scanned = true;
	while (dwarf_get_units(index->dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
		if (root.addr &&
		    !g_hash_table_contains(index->unit_numbers, GSIZE_TO_POINTER(dwarf_dieoffset(&root))) &&
		    dwarf_add_ranges(&index->unit_ranges, &root, 0, index->units->len))
			add_unit(index, dwarf_dieoffset(&root));
	}
	range_index_finish(&index->unit_ranges);
}

void dwarf_frames_prepare(struct dwarf_frames *index, enum symbol_detail detail)
{
	if (!index || detail == DETAIL_FUNCTION)
		return;
	if (index->opened < detail)
		open_dwarf(index, detail);
	if (index->dwarf && !index->units_listed)
		list_units(index);
}

static struct dwarf_unit *open_unit(struct dwarf_frames *index, Dwarf_Die *root)
{
	const char *split_name = split_dwarf_name(root);
	Dwarf_Addr base_vaddr = 0;
	Dwarf_Die split_root;

	if (!split_name || !index->split)
		return dwarf_unit_create(root, 0);
	if (!split_dwarf_find(index->split, root, &split_root)) {
		note_lack(index, "no .dwp file was found, and no matching", split_name);
		return dwarf_unit_create(root, 0);
	}
	dwarf_lowpc(root, &base_vaddr);
	return dwarf_unit_create(&split_root, base_vaddr);
}

static struct unit *unit_at(struct dwarf_frames *index, uint64_t vaddr)
{
	uint32_t number = range_index_find(&index->unit_ranges, vaddr);
	struct unit *unit;

	if (number == NO_RANGE && !index->units_scanned) {
		scan_unlisted_units(index);
		number = range_index_find(&index->unit_ranges, vaddr);
	}
	if (number == NO_RANGE)
		return NULL;
	unit = &g_array_index(index->units, struct unit, number);
	if (!unit->functions && dwarf_offdie(index->dwarf, unit->offset, &unit->root))
		unit->functions = open_unit(index, &unit->root);
	return unit->functions ? unit : NULL;
}

static const char *string_of(Dwarf_Die *die, unsigned attribute)
{
	return dwarf_hasattr(die, attribute) ? dwarf_formstring(dwarf_attr(die, attribute, &(Dwarf_Attribute){ 0 }))
					     : NULL;
}

static const char *name_of(Dwarf_Die die)
{
	const char *plain = NULL;
	unsigned steps = 0;

	do {
		const char *mangled = string_of(&die, DW_AT_linkage_name) ?: string_of(&die, DW_AT_MIPS_linkage_name);

		if (mangled)
			return mangled;
		plain = plain ?: string_of(&die, DW_AT_name);
	} while (++steps < ORIGIN_STEP_LIMIT && follow_origin(&die));
	return plain;
}

static const struct function *function_of(struct dwarf_frames *index, const Dwarf_Die *call)
{
	const char *name = name_of(*call);
	const struct function *function;

	function = name ? g_hash_table_lookup(index->inlined, name) : NULL;
	if (name && !function) {
		function = function_pool_inlined(index->pool, name);
		g_hash_table_insert(index->inlined, (char *)name, (void *)function);
	}
	return function;
}

static const char *full_path(struct dwarf_frames *index, struct unit *unit, const char *file)
{
	const char *path = file ? g_hash_table_lookup(index->paths, file) : NULL;
	g_autofree char *joined = NULL;
	const char *folder;

	if (path || !file)
		return path;
	folder = string_of(&unit->root, DW_AT_comp_dir);
	/* Distributions make that folder relative. libdw has put it before the files that lie directly in it. */
	if (file[0] != '/' && folder && !(g_str_has_prefix(file, folder) && file[strlen(folder)] == '/'))
		joined = g_build_filename(folder, file, NULL);
	path = function_pool_string(index->pool, joined ?: file);
	g_hash_table_insert(index->paths, (char *)file, (char *)path);
	return path;
}

static struct frame place_of_address(struct dwarf_frames *index, struct unit *unit, uint64_t vaddr)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->root, vaddr);
	int line;

	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct frame){ 0 };
	return (struct frame){ .file = full_path(index, unit, dwarf_linesrc(row, NULL, NULL)), .line = line };
}

static struct frame place_of_call(struct dwarf_frames *index, struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_getsrcfiles(&unit->root, &files, NULL) != 0)
		return (struct frame){ 0 };
	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	return (struct frame){ .file = full_path(index, unit, dwarf_filesrc(files, file, NULL, NULL)), .line = line };
}

size_t dwarf_frames_lookup(struct dwarf_frames *index, uint64_t vaddr, const struct function *function,
			   enum symbol_detail detail, struct frame frames[static FRAMES_MAX])
{
	struct dwarf_function *holder = NULL;
	struct frame place = { 0 };
	struct unit *unit = NULL;
	size_t count = 0;

	dwarf_frames_prepare(index, detail);
	if (index && index->dwarf && detail > DETAIL_FUNCTION)
		unit = unit_at(index, vaddr);
	if (unit)
		holder = dwarf_unit_function_at(unit->functions, vaddr);
	if (unit && detail == DETAIL_LINES && !dwarf_unit_lines_are_mixed(unit->functions, vaddr))
		place = place_of_address(index, unit, vaddr);
	for (uint32_t at = holder ? range_index_find(&holder->call_ranges, vaddr) : NO_RANGE; at != NO_RANGE;) {
		struct inlined_call *call = &g_array_index(holder->calls, struct inlined_call, at);

		if (!call->function)
			call->function = function_of(index, &call->die);
		if (call->function && count < FRAMES_MAX - 1)
			frames[count++] = (struct frame){ call->function, place.file, place.line };
		if (detail == DETAIL_LINES)
			place = place_of_call(index, unit, &call->die);
		at = call->caller;
	}
	frames[count++] = (struct frame){ function, place.file, place.line };
	return count;
}
