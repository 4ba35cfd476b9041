#include "common/objects/debug_info.h"

#include "format/put.h"

#define THREAD_WORTHY_BYTES (1 << 20)

struct debug_info {
	GArray *sections; /* struct debug_section */
	GByteArray *outline;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame;
};

/* The entries come first. */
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

struct field {
	uint64_t value;
	size_t size;
};

static void put_fields(GByteArray *out, const struct binary *like, const struct field *fields, size_t count)
{
	bool big_endian = like->image.bytes[EI_DATA] == ELFDATA2MSB;

	for (const struct field *field = fields; field < fields + count; field++) {
		for (size_t i = 0; i < field->size; i++) {
			uint8_t byte = field->value >> 8 * (big_endian ? field->size - 1 - i : i);

			g_byte_array_append(out, &byte, 1);
		}
	}
}

/* Returns where the section headers, which follow, will end. */
static size_t put_file_header(GByteArray *out, const struct binary *like, size_t section_count)
{
	size_t word = like->is_64_bit ? 8 : 4;
	size_t own_size = like->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	size_t section_size = like->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	const struct field fields[] = {
		{ like->type, 2 },	  /* e_type */
		{ like->machine, 2 },	  /* e_machine */
		{ EV_CURRENT, 4 },	  /* e_version */
		{ 0, word },		  /* e_entry */
		{ 0, word },		  /* e_phoff */
		{ own_size, word },	  /* e_shoff */
		{ 0, 4 },		  /* e_flags */
		{ own_size, 2 },	  /* e_ehsize */
		{ 0, 4 },		  /* e_phentsize, e_phnum */
		{ section_size, 2 },	  /* e_shentsize */
		{ section_count, 2 },	  /* e_shnum */
		{ section_count - 1, 2 }, /* e_shstrndx */
	};

	g_byte_array_append(out, like->image.bytes, EI_NIDENT);
	put_fields(out, like, fields, G_N_ELEMENTS(fields));
	return own_size + section_count * section_size;
}

static void put_section_header(GByteArray *out, const struct binary *like, GElf_Shdr header)
{
	size_t word = like->is_64_bit ? 8 : 4;
	const struct field fields[] = {
		{ header.sh_name, 4 },	     { header.sh_type, 4 },	 { header.sh_flags, word },
		{ header.sh_addr, word },    { header.sh_offset, word }, { header.sh_size, word },
		{ header.sh_link, 4 },	     { header.sh_info, 4 },	 { header.sh_addralign, word },
		{ header.sh_entsize, word },
	};

	put_fields(out, like, fields, G_N_ELEMENTS(fields));
}

/* An ELF file that has the names of the sections, and a byte in place of each one's content. */
static GByteArray *make_outline(const GArray *sections, const struct binary *like)
{
	GByteArray *out = g_byte_array_new();
	g_autoptr(GByteArray) names = g_byte_array_new();
	size_t names_offset = put_file_header(out, like, sections->len + 2);

	put_string(names, "", 1);
	put_section_header(out, like, (GElf_Shdr){ 0 });
	for (size_t i = 0; i < sections->len; i++) {
		const struct debug_section *section = &g_array_index(sections, struct debug_section, i);
		GElf_Shdr header = { names->len, SHT_PROGBITS, .sh_addr = section->vaddr, .sh_size = 1 };

		put_section_header(out, like, header);
		put_string(names, section->name, 1);
	}
	put_section_header(out, like,
			   (GElf_Shdr){ .sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = names->len });
	return g_byte_array_append(out, names->data, names->len);
}

/* The contents stay where they are. Older releases of libdw ask for a section's data, and newer ones for its raw data.
 */
static bool attach_contents(struct debug_info *info)
{
	for (size_t i = 0; i < info->sections->len; i++) {
		GBytes *bytes = g_array_index(info->sections, struct debug_section, i).bytes;
		Elf_Scn *section = elf_getscn(info->elf, i + 1);
		Elf_Data *raw = elf_rawdata(section, NULL);
		Elf_Data *data = elf_getdata(section, NULL);

		if (!raw || !data)
			return false;
		raw->d_buf = data->d_buf = (void *)g_bytes_get_data(bytes, NULL);
		raw->d_size = data->d_size = g_bytes_get_size(bytes);
	}
	return true;
}

/* libdw hands out pointers into string sections, and not every release checks that the last string ends. */
static bool is_usable(const struct debug_section *section)
{
	size_t size;
	const char *bytes = g_bytes_get_data(section->bytes, &size);

	return size && (!g_str_has_suffix(section->name, "_str") || bytes[size - 1] == '\0');
}

static struct debug_info *make_elf(const struct binary *binary, const struct debug_section *sections, size_t count)
{
	OWNED(debug_info) info = g_new0(struct debug_info, 1);

	info->sections = g_array_new(FALSE, FALSE, sizeof(struct debug_section));
	for (size_t i = 0; i < count; i++) {
		if (sections[i].bytes && is_usable(&sections[i]))
			g_array_append_val(info->sections, sections[i]);
		else
			g_bytes_unref(sections[i].bytes);
	}
	info->outline = make_outline(info->sections, binary);
	elf_version(EV_CURRENT);
	info->elf = elf_memory((char *)info->outline->data, info->outline->len);
	return attach_contents(info) ? g_steal_pointer(&info) : NULL;
}

struct debug_info *debug_info_assemble(const struct binary *binary, const struct debug_section *sections, size_t count)
{
	OWNED(debug_info) info = make_elf(binary, sections, count);

	if (info)
		info->dwarf = dwarf_begin_elf(info->elf, DWARF_C_READ, NULL);
	return info && info->dwarf ? g_steal_pointer(&info) : NULL;
}

static struct debug_section loaded_section(const struct binary *binary, const char *name)
{
	const struct section *section = binary_section(binary, name);

	return (struct debug_section){ name, binary_section_bytes(binary, name),
				       section ? section->header.sh_addr : 0 };
}

struct debug_info *debug_info_create_eh_frame(const struct binary *binary)
{
	/* libdw uses the index only if it comes first. gold and mold put it second, and every entry was then parsed. */
	struct debug_section sections[] = { loaded_section(binary, ".eh_frame_hdr"),
					    loaded_section(binary, ".eh_frame") };
	struct debug_info *info = make_elf(binary, sections, G_N_ELEMENTS(sections));

	if (info)
		info->eh_frame = dwarf_getcfi_elf(info->elf);
	if (info && !info->eh_frame) {
		/* Without section headers, the program headers lead to the tables. */
		elf_end(info->elf);
		info->elf = binary_open_elf(binary);
		info->eh_frame = dwarf_getcfi_elf(info->elf);
	}
	return info;
}

static void *expand_entries(void *binary)
{
	return binary_section_bytes(binary, ".debug_info");
}

/* Expanding the entries takes longer than all the other sections together, so it goes on beside them. */
static GThread *start_expanding_entries(const struct binary *binary)
{
	const struct section *entries = binary_section(binary, ".debug_info");

	if (!entries || !(entries->header.sh_flags & SHF_COMPRESSED) || entries->stored.size < THREAD_WORTHY_BYTES)
		return NULL;
	return g_thread_try_new("expand", expand_entries, (void *)binary, NULL);
}

struct debug_info *debug_info_create(const struct binary *binary, enum debug_parts parts)
{
	GThread *entries = parts & DEBUG_UNITS ? start_expanding_entries(binary) : NULL;
	struct debug_section sections[G_N_ELEMENTS(known_sections) + 1];
	size_t count = 0;

	for (size_t i = entries != NULL; i < G_N_ELEMENTS(known_sections); i++) {
		const char *name = known_sections[i].name;

		if (known_sections[i].part & parts)
			sections[count++] = (struct debug_section){ name, binary_section_bytes(binary, name) };
	}
	if (entries)
		sections[count++] = (struct debug_section){ known_sections[0].name, g_thread_join(entries) };
	/* libdw refuses a file of strings alone, which dwz makes when that is all there is to share. */
	if ((parts & DEBUG_UNITS) && !binary_has_dwarf(binary) && binary_section(binary, ".debug_str"))
		sections[count++] = (struct debug_section){ ".debug_frame", g_bytes_new_static("\0\0\0", 4) };
	return debug_info_assemble(binary, sections, count);
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_cfi_end(info->eh_frame);
	dwarf_end(info->dwarf);
	elf_end(info->elf);
	for (size_t i = 0; i < info->sections->len; i++)
		g_bytes_unref(g_array_index(info->sections, struct debug_section, i).bytes);
	g_array_unref(info->sections);
	g_byte_array_unref(info->outline);
	g_free(info);
}

Dwarf *debug_info_dwarf(const struct debug_info *info)
{
	return info->dwarf;
}

Dwarf_CFI *debug_info_cfi(const struct debug_info *info)
{
	return !info ? NULL : info->dwarf ? dwarf_getcfi(info->dwarf) : info->eh_frame;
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
