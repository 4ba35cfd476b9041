#include "common/objects/module_layout.h"

#include "common/objects/loaded_module.h"
#include "format/put.h"

#include <inttypes.h>

static bool is_code(const struct section *section)
{
	return (section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == (SHF_ALLOC | SHF_EXECINSTR);
}

/* The loader of some architectures decides the size of these. */
static bool is_sized_at_load(const struct binary *file, const struct section *section)
{
	static const char *const names[] = { ".plt", ".core.plt", ".stubs", ".text.ftrace_trampoline", NULL };

	return file->machine != EM_X86_64 && file->machine != EM_386 && g_strv_contains(names, section->name);
}

/* A kernel that cannot unload modules frees their exit code along with the init code. */
static bool keeps_exit_code(const struct binary *file)
{
	const struct section *info = binary_section(file, ".modinfo");

	return !info || memmem(info->stored.bytes, info->stored.size, "mod_unload", strlen("mod_unload"));
}

static bool find_in_packing(const struct binary *file, uint64_t offset, struct module_place *place)
{
	uint64_t end = 0;

	for (size_t i = 0; i < file->section_count; i++) {
		const struct section *section = &file->sections[i];

		if (!is_code(section) || module_section_is_init(section->name) ||
		    (g_str_has_prefix(section->name, ".exit") && !keeps_exit_code(file)))
			continue;

		uint64_t start = round_up(end, MAX(section->header.sh_addralign, 1));

		if (offset < start || is_sized_at_load(file, section))
			return false;
		if (offset - start < section->header.sh_size) {
			*place = (struct module_place){ i, offset - start };
			return true;
		}
		end = start + section->header.sh_size;
	}
	return false;
}

bool module_place_find(const struct binary *file, const struct object *object, uint64_t offset,
		       struct module_place *place)
{
	if (!object->anchor)
		return find_in_packing(file, offset, place);
	for (size_t i = 0; i < file->section_count; i++) {
		if (is_code(&file->sections[i]) && g_str_equal(file->sections[i].name, object->anchor)) {
			*place = (struct module_place){ i, offset };
			return offset < file->sections[i].header.sh_size;
		}
	}
	return false;
}

struct span module_bytes_at(const struct binary *file, const struct object *object, uint64_t offset)
{
	struct module_place place;

	if (!module_place_find(file, object, offset, &place) ||
	    place.offset >= file->sections[place.section].stored.size)
		return (struct span){ 0 };

	struct span stored = file->sections[place.section].stored;

	return (struct span){ stored.bytes + place.offset, stored.size - place.offset };
}

/* Static functions are referred to through their section. */
static void prefer_named_symbol(Elf_Data *symbols, GElf_Sym *symbol, int64_t *addend)
{
	GElf_Sym other;

	for (int i = 1; gelf_getsym(symbols, i, &other); i++) {
		if (other.st_shndx == symbol->st_shndx && *addend - other.st_value < other.st_size) {
			*symbol = other;
			*addend -= other.st_value;
			return;
		}
	}
}

static char *describe_relocation(const struct binary *file, Elf *elf, size_t table, const GElf_Rela *relocation,
				 uint64_t instruction_end)
{
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, table), NULL);
	unsigned type = GELF_R_TYPE(relocation->r_info);
	int64_t addend = relocation->r_addend;
	GElf_Sym symbol;

	if (table >= file->section_count || !gelf_getsym(symbols, GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	if (file->machine == EM_X86_64 && (type == R_X86_64_PC32 || type == R_X86_64_PLT32))
		addend += instruction_end - relocation->r_offset;
	if (GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
		prefer_named_symbol(symbols, &symbol, &addend);

	const char *name = elf_strptr(elf, file->sections[table].header.sh_link, symbol.st_name);

	if (GELF_ST_TYPE(symbol.st_info) == STT_SECTION && symbol.st_shndx < file->section_count)
		name = file->sections[symbol.st_shndx].name;
	return name && addend ? g_strdup_printf("%s+%#" PRIx64, name, addend) : g_strdup(name);
}

char *module_reference_at(const struct binary *file, const struct object *object, uint64_t offset, size_t size)
{
	struct module_place place;
	char *reference = NULL;

	if (!module_place_find(file, object, offset, &place))
		return NULL;

	Elf *elf = binary_open_elf(file);

	for (size_t i = 0; i < file->section_count; i++) {
		const GElf_Shdr *header = &file->sections[i].header;
		GElf_Rela relocation;

		if (header->sh_type != SHT_RELA || header->sh_info != place.section)
			continue;

		Elf_Data *data = elf_getdata(elf_getscn(elf, i), NULL);

		for (int j = 0; !reference && gelf_getrela(data, j, &relocation); j++)
			if (relocation.r_offset - place.offset < size)
				reference = describe_relocation(file, elf, header->sh_link, &relocation,
								place.offset + size);
	}
	elf_end(elf);
	return reference;
}
