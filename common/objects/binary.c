#include "common/objects/binary.h"

#include "common/objects/expand.h"
#include "common/objects/identity.h"

static struct span span_of(GBytes *bytes)
{
	struct span span;

	span.bytes = g_bytes_get_data(bytes, &span.size);
	return span;
}

static struct span image_part(const struct binary *binary, uint64_t offset, uint64_t size)
{
	struct cursor image = cursor_over(binary->image.bytes, binary->image.size, false);

	cursor_take(&image, offset);
	return cursor_span(&image, size);
}

static void read_sections(struct binary *binary, Elf *elf)
{
	size_t count, names;

	if (elf_getshdrnum(elf, &count) || elf_getshdrstrndx(elf, &names))
		return;
	binary->sections = g_new0(struct section, count);
	binary->section_count = count;
	for (size_t i = 0; i < count; i++) {
		struct section *section = &binary->sections[i];

		if (gelf_getshdr(elf_getscn(elf, i), &section->header) && section->header.sh_type != SHT_NOBITS)
			section->stored = image_part(binary, section->header.sh_offset, section->header.sh_size);
	}
	for (size_t i = 0; i < count; i++) {
		struct span table = names < count ? binary->sections[names].stored : (struct span){ 0 };
		struct cursor name = cursor_over(table.bytes, table.size, false);

		cursor_take(&name, binary->sections[i].header.sh_name);
		binary->sections[i].name = cursor_string(&name);
	}
}

/*
 * objcopy empties the segments of a debug file and so changes their offsets. Linkers put each segment at the first
 * offset that suits its address, which gives them back, up to the first writable one: its size in the file is lost.
 */
static void restore_segment(struct segment *segment, const GElf_Phdr *header, uint64_t free_offset)
{
	segment->file_offset = free_offset + (header->p_vaddr - free_offset) % segment->alignment;
	segment->file_size = segment->memory_size;
}

static void read_segments(struct binary *binary, Elf *elf)
{
	bool has_code = binary_has_code(binary);
	uint64_t free_offset = 0;
	GElf_Phdr header;
	size_t count;

	if (elf_getphdrnum(elf, &count))
		return;
	binary->segments = g_new(struct segment, count);
	for (size_t i = 0; i < count && gelf_getphdr(elf, i, &header); i++) {
		struct segment *segment = &binary->segments[binary->segment_count];

		if (header.p_type != PT_LOAD)
			continue;
		*segment = (struct segment){ header.p_offset, header.p_vaddr,	     header.p_filesz,
					     header.p_memsz,  header.p_flags & PF_X, MAX(header.p_align, 1) };
		if (!has_code && header.p_filesz < header.p_memsz)
			restore_segment(segment, &header, free_offset);
		free_offset = segment->file_offset + segment->file_size;
		binary->segment_count++;
		if (!has_code && (header.p_flags & PF_W))
			break;
	}
}

static bool read_headers(struct binary *binary)
{
	Elf *elf = binary_open_elf(binary);
	GElf_Ehdr header;
	bool valid = elf_kind(elf) == ELF_K_ELF && gelf_getehdr(elf, &header);

	if (valid) {
		binary->machine = header.e_machine;
		binary->type = header.e_type;
		binary->entry_vaddr = header.e_entry;
		binary->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
		binary->swapped = (header.e_ident[EI_DATA] == ELFDATA2LSB) != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
		binary->build_id = build_id_of_image(binary->image);
		read_sections(binary, elf);
		read_segments(binary, elf);
	}
	elf_end(elf);
	return valid;
}

struct binary *binary_create(const char *path, GBytes *bytes)
{
	OWNED(binary) binary = g_new0(struct binary, 1);

	binary->path = g_strdup(path);
	binary->bytes = expand_file(span_of(bytes)) ?: g_bytes_ref(bytes);
	binary->image = span_of(binary->bytes);
	return read_headers(binary) ? g_steal_pointer(&binary) : NULL;
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	g_free(binary->path);
	g_bytes_unref(binary->bytes);
	g_free(binary->segments);
	g_free(binary->sections);
	g_free(binary);
}

Elf *binary_open_elf(const struct binary *binary)
{
	elf_version(EV_CURRENT);
	return elf_memory((char *)binary->image.bytes, binary->image.size);
}

const struct section *binary_section(const struct binary *binary, const char *name)
{
	for (size_t i = 0; i < binary->section_count; i++) {
		if (binary->sections[i].stored.size && strcmp(binary->sections[i].name, name) == 0)
			return &binary->sections[i];
	}
	return NULL;
}

static GBytes *expand_elf_section(const struct binary *binary, const struct section *section)
{
	struct cursor stored = cursor_over(section->stored.bytes, section->stored.size, binary->swapped);
	struct cursor header = cursor_split(&stored, binary->is_64_bit ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));
	uint32_t codec = cursor_u32(&header);
	uint64_t size = cursor_u32(&header);

	if (binary->is_64_bit) /* that word was padding */
		size = cursor_u64(&header);
	return expand_section(cursor_span(&stored, cursor_left(&stored)), codec, size);
}

/* The older GNU form: "ZLIB", then the size in big-endian order. */
static GBytes *expand_zdebug_section(const struct section *section)
{
	struct cursor stored = cursor_over(section->stored.bytes, section->stored.size, G_BYTE_ORDER != G_BIG_ENDIAN);
	uint64_t size;

	cursor_take(&stored, strlen("ZLIB"));
	size = cursor_u64(&stored);
	return expand_section(cursor_span(&stored, cursor_left(&stored)), CODEC_ZLIB, size);
}

GBytes *binary_section_bytes(const struct binary *binary, const char *name)
{
	const struct section *section = binary_section(binary, name);

	if (!section) {
		g_autofree char *zdebug_name = g_strconcat(".z", name + 1, NULL);

		section = binary_section(binary, zdebug_name);
		return section ? expand_zdebug_section(section) : NULL;
	}
	if (section->header.sh_flags & SHF_COMPRESSED)
		return expand_elf_section(binary, section);
	return g_bytes_new_from_bytes(binary->bytes, section->header.sh_offset, section->stored.size);
}

bool binary_has_dwarf(const struct binary *binary)
{
	return binary_section(binary, ".debug_info") || binary_section(binary, ".zdebug_info");
}

bool binary_has_code(const struct binary *binary)
{
	bool emptied = false;

	for (size_t i = 0; i < binary->section_count; i++) {
		const GElf_Shdr *header = &binary->sections[i].header;

		if (!(header->sh_flags & SHF_EXECINSTR) || !header->sh_size)
			continue;
		if (header->sh_type != SHT_NOBITS)
			return true;
		emptied = true;
	}
	return !emptied;
}

bool binary_offset_to_vaddr(const struct binary *binary, uint64_t file_offset, uint64_t *vaddr)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		const struct segment *segment = &binary->segments[i];

		if (file_offset - segment->file_offset < segment->file_size) {
			*vaddr = file_offset - segment->file_offset + segment->vaddr;
			return true;
		}
	}
	return false;
}

bool binary_bss_offset_to_vaddr(const struct binary *binary, uint64_t file_offset, uint64_t *vaddr)
{
	for (size_t i = binary->segment_count; i-- > 0;) {
		const struct segment *segment = &binary->segments[i];

		if (!segment->executable && file_offset - segment->file_offset < segment->memory_size) {
			*vaddr = file_offset - segment->file_offset + segment->vaddr;
			return true;
		}
	}
	return false;
}

static const struct segment *segment_at(const struct binary *binary, uint64_t vaddr)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		if (vaddr - binary->segments[i].vaddr < binary->segments[i].file_size)
			return &binary->segments[i];
	}
	return NULL;
}

bool binary_vaddr_to_offset(const struct binary *binary, uint64_t vaddr, uint64_t *file_offset)
{
	const struct segment *segment = segment_at(binary, vaddr);

	if (segment)
		*file_offset = vaddr - segment->vaddr + segment->file_offset;
	return segment;
}

struct span binary_bytes_at(const struct binary *binary, uint64_t vaddr)
{
	const struct segment *segment = segment_at(binary, vaddr);

	if (!segment)
		return (struct span){ 0 };
	return image_part(binary, segment->file_offset + (vaddr - segment->vaddr),
			  segment->file_size - (vaddr - segment->vaddr));
}
