#include "common/objects/debug_info.h"

struct debug_info {
	GArray *sections; /* struct debug_section */
	GString *names;
	Elf *elf; /* made in memory, around the sections */
	Dwarf *dwarf;
};

static const struct {
	const char *name;
	enum debug_parts part;
} known_sections[] = {
	{ ".debug_info", DEBUG_UNITS },		{ ".debug_abbrev", DEBUG_UNITS },
	{ ".debug_aranges", DEBUG_UNITS },	{ ".debug_str", DEBUG_UNITS },
	{ ".debug_str_offsets", DEBUG_UNITS },	{ ".debug_line_str", DEBUG_UNITS },
	{ ".debug_addr", DEBUG_UNITS },		{ ".debug_ranges", DEBUG_UNITS },
	{ ".debug_rnglists", DEBUG_UNITS },	{ ".debug_line", DEBUG_LINES },
	{ ".debug_types", DEBUG_LOCATIONS },	{ ".debug_loc", DEBUG_LOCATIONS },
	{ ".debug_loclists", DEBUG_LOCATIONS }, { ".debug_frame", DEBUG_FRAMES },
};

static GElf_Word add_name(struct debug_info *info, const char *name)
{
	GElf_Word offset = info->names->len;

	g_string_append_len(info->names, name, strlen(name) + 1);
	return offset;
}

static bool add_section(Elf *elf, GElf_Word name, GElf_Word type, struct span content)
{
	Elf_Scn *section = elf_newscn(elf);
	GElf_Shdr header = { .sh_name = name, .sh_type = type, .sh_size = content.size };
	Elf_Data *data = section ? elf_newdata(section) : NULL;

	if (!data)
		return false;
	data->d_buf = (void *)content.bytes;
	data->d_size = content.size;
	return gelf_update_shdr(section, &header);
}

static bool build_elf(struct debug_info *info, const struct binary *binary)
{
	Elf *original = binary_open_elf(binary);
	GElf_Ehdr header;
	GElf_Word own_name;

	if (gelf_getehdr(original, &header))
		info->elf = elf_clone(original, ELF_C_EMPTY);
	elf_end(original);
	if (!info->elf || !gelf_newehdr(info->elf, header.e_ident[EI_CLASS]))
		return false;
	for (size_t i = 0; i < info->sections->len; i++) {
		const char *name = g_array_index(info->sections, struct debug_section, i).name;

		if (!add_section(info->elf, add_name(info, name), SHT_PROGBITS, debug_info_section(info, name)))
			return false;
	}
	own_name = add_name(info, ".shstrtab");
	if (!add_section(info->elf, own_name, SHT_STRTAB,
			 (struct span){ (uint8_t *)info->names->str, info->names->len }))
		return false;
	header.e_shstrndx = info->sections->len + 1;
	header.e_phnum = 0;
	return gelf_update_ehdr(info->elf, &header);
}

/* libdw hands out pointers into string sections, and not every release checks that the last string ends. */
static bool is_usable(const struct debug_section *section)
{
	size_t size;
	const char *bytes = g_bytes_get_data(section->bytes, &size);

	return size && (!g_str_has_suffix(section->name, "_str") || bytes[size - 1] == '\0');
}

struct debug_info *debug_info_assemble(const struct binary *binary, const struct debug_section *sections, size_t count)
{
	OWNED(debug_info) info = g_new0(struct debug_info, 1);

	info->sections = g_array_new(FALSE, FALSE, sizeof(struct debug_section));
	info->names = g_string_new_len("", 1);
	for (size_t i = 0; i < count; i++) {
		if (sections[i].bytes && is_usable(&sections[i]))
			g_array_append_val(info->sections, sections[i]);
		else
			g_bytes_unref(sections[i].bytes);
	}
	if (info->sections->len && build_elf(info, binary))
		info->dwarf = dwarf_begin_elf(info->elf, DWARF_C_READ, NULL);
	return info->dwarf ? g_steal_pointer(&info) : NULL;
}

struct debug_info *debug_info_create(const struct binary *binary, enum debug_parts parts)
{
	struct debug_section sections[G_N_ELEMENTS(known_sections) + 1];
	size_t count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(known_sections); i++) {
		const char *name = known_sections[i].name;

		if (known_sections[i].part & parts)
			sections[count++] = (struct debug_section){ name, binary_section_bytes(binary, name) };
	}
	/* libdw refuses a file of strings alone, which dwz makes when that is all there is to share. */
	if ((parts & DEBUG_UNITS) && !binary_has_dwarf(binary) && binary_section(binary, ".debug_str"))
		sections[count++] = (struct debug_section){ ".debug_frame", g_bytes_new_static("\0\0\0", 4) };
	return debug_info_assemble(binary, sections, count);
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_end(info->dwarf);
	elf_end(info->elf);
	for (size_t i = 0; i < info->sections->len; i++)
		g_bytes_unref(g_array_index(info->sections, struct debug_section, i).bytes);
	g_array_unref(info->sections);
	g_string_free(info->names, TRUE);
	g_free(info);
}

Dwarf *debug_info_dwarf(const struct debug_info *info)
{
	return info->dwarf;
}

struct span debug_info_section(const struct debug_info *info, const char *name)
{
	struct span span = { 0 };

	for (size_t i = 0; i < info->sections->len; i++) {
		const struct debug_section *section = &g_array_index(info->sections, struct debug_section, i);

		if (strcmp(section->name, name) == 0)
			span.bytes = g_bytes_get_data(section->bytes, &span.size);
	}
	return span;
}
