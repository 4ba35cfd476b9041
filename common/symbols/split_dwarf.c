#include "common/symbols/split_dwarf.h"

#include <dwarf.h>

/* The sections of a split unit, and their columns in a package's index. */
enum part {
	PART_INFO,
	PART_ABBREV,
	PART_STR_OFFSETS,
	PART_RNGLISTS,
	PART_STR,
	PART_COUNT
};

static const struct {
	const char *name;
	uint32_t column;
} parts[PART_COUNT] = {
	[PART_INFO] = { ".debug_info", 1 },
	[PART_ABBREV] = { ".debug_abbrev", 3 },
	[PART_STR_OFFSETS] = { ".debug_str_offsets", 6 },
	[PART_RNGLISTS] = { ".debug_rnglists", 8 },
	[PART_STR] = { ".debug_str", 0 },
};

struct split_file {
	GBytes *parts[PART_COUNT];
	GBytes *index; /* of a package */
};

struct split_dwarf {
	struct finder *finder;
	const struct object *object;
	const struct debug_info *skeletons;
	const struct binary *debug;
	bool package_sought;
	struct split_file package;
	GPtrArray *opened; /* struct debug_info */
};

struct split_dwarf *split_dwarf_create(struct finder *finder, const struct object *object,
				       const struct debug_info *skeletons)
{
	struct split_dwarf *split = g_new0(struct split_dwarf, 1);

	split->finder = finder;
	split->object = object;
	split->skeletons = skeletons;
	split->debug = finder_debug_file(finder, object);
	split->opened = g_ptr_array_new_with_free_func((GDestroyNotify)debug_info_destroy);
	return split;
}

static void split_file_deinit(struct split_file *file)
{
	for (size_t i = 0; i < PART_COUNT; i++)
		g_bytes_unref(file->parts[i]);
	g_bytes_unref(file->index);
}

void split_dwarf_destroy(struct split_dwarf *split)
{
	if (!split)
		return;
	g_ptr_array_unref(split->opened);
	split_file_deinit(&split->package);
	g_free(split);
}

static struct split_file split_file_load(const struct split_dwarf *split, const char *path)
{
	g_autoptr(GBytes) bytes = finder_named_file(split->finder, split->object, path);
	OWNED(binary) binary = bytes ? binary_create(path, bytes) : NULL;
	struct split_file file = { 0 };

	for (size_t i = 0; binary && i < PART_COUNT; i++) {
		g_autofree char *name = g_strconcat(parts[i].name, ".dwo", NULL);

		file.parts[i] = binary_section_bytes(binary, name);
	}
	file.index = binary ? binary_section_bytes(binary, ".debug_cu_index") : NULL;
	return file;
}

static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned standard, unsigned gnu, Dwarf_Attribute *result)
{
	return dwarf_attr(die, standard, result) ?: dwarf_attr(die, gnu, result);
}

const char *split_dwarf_name(Dwarf_Die *root)
{
	return dwarf_formstring(either_attribute(root, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &(Dwarf_Attribute){ 0 }));
}

static uint64_t unit_id(Dwarf_Die *root)
{
	uint64_t id = 0;

	/* With no room for the sub-entry, this does not make libdw look for the file. */
	dwarf_cu_info(root->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/* The skeleton's section from where one of its attributes points, which is where the split unit counts from. */
static GBytes *skeleton_part(const struct split_dwarf *split, const char *name, Dwarf_Attribute *base)
{
	struct span section = debug_info_section(split->skeletons, name);
	Dwarf_Word offset = 0;

	if (base)
		dwarf_formudata(base, &offset);
	return offset < section.size ? g_bytes_new_static(section.bytes + offset, section.size - offset) : NULL;
}

static bool open_unit(struct split_dwarf *split, const struct split_file *file, Dwarf_Die *skeleton, Dwarf_Die *root)
{
	Dwarf_Attribute addresses, ranges;
	struct debug_section sections[PART_COUNT + 2] = {
		[PART_COUNT] = { ".debug_addr", skeleton_part(split, ".debug_addr",
							      either_attribute(skeleton, DW_AT_addr_base,
									       DW_AT_GNU_addr_base, &addresses)) },
		{ ".debug_ranges",
		  skeleton_part(split, ".debug_ranges", dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &ranges)) },
	};
	OWNED(debug_info) info = NULL;
	Dwarf_CU *unit = NULL;

	for (size_t i = 0; i < PART_COUNT; i++)
		sections[i] =
			(struct debug_section){ parts[i].name, file->parts[i] ? g_bytes_ref(file->parts[i]) : NULL };
	info = debug_info_assemble(split->debug, sections, G_N_ELEMENTS(sections));
	while (info && dwarf_get_units(debug_info_dwarf(info), unit, &unit, NULL, NULL, root, NULL) == 0) {
		if (dwarf_tag(root) == DW_TAG_compile_unit && unit_id(root) == unit_id(skeleton)) {
			g_ptr_array_add(split->opened, g_steal_pointer(&info));
			return true;
		}
	}
	return false;
}

static uint32_t u32_at(struct cursor table, uint64_t index)
{
	cursor_take(&table, index * sizeof(uint32_t));
	return cursor_u32(&table);
}

/* Counted from 1; 0 if the unit is not there. The table is hashed by open addressing. */
static uint32_t package_row(struct words ids, struct cursor rows, uint64_t id)
{
	uint64_t mask = ids.count - 1, slot = id & mask;

	for (size_t i = 0; i < ids.count && u32_at(rows, slot); i++, slot = (slot + ((id >> 32) | 1)) & mask) {
		if (words_at(ids, slot) == id)
			return u32_at(rows, slot);
	}
	return 0;
}

/* The parts of the package that belong to one unit. */
static struct split_file package_slice(const struct split_dwarf *split, uint64_t id)
{
	struct cursor index = cursor_over_bytes(split->package.index, split->debug->swapped);
	struct cursor header = cursor_split(&index, 4 * sizeof(uint32_t));
	uint64_t columns = u32_at(header, 1), units = u32_at(header, 2), slots = u32_at(header, 3);
	struct words ids = cursor_words(&index, slots);
	uint64_t row = package_row(ids, cursor_split(&index, slots * sizeof(uint32_t)), id);
	struct split_file file = { 0 };

	columns = cursor_bound(&index, columns, sizeof(uint32_t));
	for (size_t i = 0; row && i < PART_COUNT; i++) {
		GBytes *whole = split->package.parts[i];

		if (whole && !parts[i].column)
			file.parts[i] = g_bytes_ref(whole);
		for (size_t column = 0; whole && !file.parts[i] && column < columns; column++) {
			uint64_t offset = u32_at(index, row * columns + column);
			uint64_t size = u32_at(index, (units + row) * columns + column);

			if (u32_at(index, column) == parts[i].column && offset + size <= g_bytes_get_size(whole))
				file.parts[i] = g_bytes_new_from_bytes(whole, offset, size);
		}
	}
	return file;
}

static bool find_in_package(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root)
{
	struct split_file slice;
	bool found;

	if (!split->package_sought) {
		g_autofree char *path = g_strconcat(split->object->path, ".dwp", NULL);

		split->package = split_file_load(split, path);
		split->package_sought = true;
	}
	if (!split->package.index)
		return false;
	slice = package_slice(split, unit_id(skeleton));
	found = open_unit(split, &slice, skeleton, root);
	split_file_deinit(&slice);
	return found;
}

static bool find_in_file(struct split_dwarf *split, const char *folder, const char *name, Dwarf_Die *skeleton,
			 Dwarf_Die *root)
{
	g_autofree char *program_folder = g_path_get_dirname(split->object->path);
	g_autofree char *base =
		g_canonicalize_filename(folder, g_path_is_absolute(program_folder) ? program_folder : "/");
	g_autofree char *path = g_canonicalize_filename(name, base);
	struct split_file file = split_file_load(split, path);
	bool found = file.parts[PART_INFO] && open_unit(split, &file, skeleton, root);

	split_file_deinit(&file);
	return found;
}

bool split_dwarf_find(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root)
{
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &(Dwarf_Attribute){ 0 }));
	const char *name = split_dwarf_name(skeleton);
	g_autofree char *last_name = g_path_get_basename(name);

	return find_in_package(split, skeleton, root) || find_in_file(split, folder ?: ".", name, skeleton, root) ||
	       find_in_file(split, ".", name, skeleton, root) || find_in_file(split, ".", last_name, skeleton, root);
}
